import { runGit } from '../../repo/git/git.ts';

/** Gives git's output. Every failure is a `GitFailure`, whose message completes "there is no history, because ...". */
export type Git = (args: readonly string[], input?: string, encoding?: BufferEncoding) => string;

export class GitFailure extends Error {}

const SETTINGS = ['-c', 'log.follow=false', '-c', 'trailer.separators=:', '--no-optional-locks'];

export function gitIn(directory: string): Git {
  return (args, input, encoding) => {
    const options = { input, encoding, env: { GIT_NO_LAZY_FETCH: '1' } };
    const { status, stdout, stderr, error } = runGit(directory, [...SETTINGS, ...args], options);
    if (status === 0) return stdout;
    if (error) throw new GitFailure('git could not be started');
    if (stderr.includes('not a git repository'))
      throw new GitFailure('the directory is not in a git checkout');
    throw new GitFailure(`git failed (${stderr.trim().split('\n')[0] ?? ''})`);
  };
}
