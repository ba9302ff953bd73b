import { execFileSync } from 'node:child_process';

/**
 * @typedef {object} PullRequest
 * @property {number} number
 * @property {{ sha: string, repo: { full_name: string } | null }} head
 *
 * @typedef {{ pull_request?: PullRequest, merge_group?: { base_sha: string } }} Event
 */

/**
 * The full id of the commit that the checkout would change, which no directory can stand in for.
 * Other events, such as a push, have none.
 * @param {string} name
 * @param {Event} event
 */
export function findBase(name, event) {
  if (event.merge_group) return event.merge_group.base_sha;
  if (!event.pull_request) return undefined;
  // The event's own base.sha can be older than what the pull request was merged with.
  const parents = execFileSync('git', ['rev-parse', 'HEAD^@'], { encoding: 'utf8' }).trim().split('\n');
  if (name !== 'pull_request_target' && parents[1] === event.pull_request.head.sha) return parents[0];
  throw new Error(
    `the checkout of this ${name} event is not the pull request's merge commit: run the action on pull_request`,
  );
}
