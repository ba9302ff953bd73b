import { groupBy, unique } from '../../base/collections.ts';
import { count } from '../../base/text.ts';
import { formatLabels } from '../../grant/parties/party.ts';
import { PATH_LIMITS } from '../../network/hubble/observed-calls.ts';
import { needsGrant, partlyJudgedCalls, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import { isOverruled, type LoggedServiceCall } from '../../network/traffic/calls.ts';
import type { Unmatched } from '../../network/traffic/unmatched.ts';
import { describeAlike, formatEnds, gapsIn, groupAlike } from './traffic.ts';
import { formatPair } from './values.ts';

export const NOTHING_JUDGED = 'No call was judged: the log has none between two known services.';

export function standingOf(call: LoggedServiceCall, withinTeams: boolean) {
  if (call.grants.length > 0) return 'granted';
  if (needsGrant(call, withinTeams)) return 'missing';
  return call.isDns ? 'dns' : call.isAllowed ? 'policies' : 'own';
}

/** `calls` has one of each group of alike calls. */
export function countCalls(calls: readonly LoggedServiceCall[], withinTeams: boolean): string {
  if (calls.length === 0) return NOTHING_JUDGED;
  const {
    granted = [],
    missing = [],
    own,
    policies,
    dns,
  } = Object.fromEntries(groupBy(calls, (call) => standingOf(call, withinTeams)));
  const parts = [
    `${granted.length} granted`,
    `${missing.length} with no grant`,
    own && `${own.length} within a team (count those with --within-teams)`,
    policies && `${policies.length} that other policies allow`,
    dns && `${dns.length} to DNS`,
  ];
  return `${count(calls.length, 'call')} between known services: ${parts.filter(Boolean).join(', ')}.`;
}

/** What those counts leave out. */
export function caveatsOn(
  analysis: FlowAnalysis,
  unmatched: readonly Unmatched[],
  withinTeams: boolean,
): string[] {
  return [
    unmatched.some(({ isInAllPods }) => !isInAllPods) &&
      'The calls of pods that no service matches are not judged.',
    analysis.calls.some(isOverruled) && 'The other policies stop some of the granted calls.',
    partlyJudgedCalls(analysis, withinTeams).length > 0 &&
      'Some requests were not judged, and may have no grant: take a shorter window.',
  ].filter((sentence) => sentence !== false);
}

/** What the result leaves out. */
export function notesOn({ coverage, calls, doubtful }: FlowAnalysis): string[] {
  const crowded = calls.filter(({ hasMoreRequests }) => hasMoreRequests);
  const limit = `a call keeps ${PATH_LIMITS.unnamed.perCall} distinct paths at most`;
  return [
    ...gapsIn(coverage),
    ...(coverage.otherProtocol > 0
      ? [
          `No grant can cover ${count(coverage.otherProtocol, 'record')} of neither TCP nor UDP: default deny needs other policies for those.`,
        ]
      : []),
    ...[...groupBy(doubtful, formatEnds)].map(
      ([pair, [{ port }]]) =>
        `Left out what may be replies, to ports from 32768 up: ${pair}. If ${port} is a server's, grant it.`,
    ),
    ...unique(crowded.map(formatPair)).map((pair) => `Not every request was judged, as ${limit}: ${pair}.`),
  ];
}

export function describeUnmatched(pods: Unmatched): string {
  const { isGateway, isInAllPods, namespace, selector, passed, blocked } = pods;
  const connections = `(${count(passed + blocked, 'connection')}${blocked > 0 ? `, ${blocked} blocked` : ''}${isInAllPods ? ', matched only by allPods' : ''})`;
  if (isGateway)
    return `Cilium's Gateway ${connections}: add gateway: { entity: ingress } to the services of its team's catalog entry`;
  if (selector) return `${namespace} ${formatLabels(selector)} ${connections}`;
  return `${namespace} ${connections}: give the pods a label that lasts, such as app`;
}

export function outsideCallLines({ outside }: FlowAnalysis): string[] {
  return groupAlike(outside).map((alike) => {
    const [{ seen, isAllowed }] = alike;
    return `${describeAlike(alike)}: ${seen === 'blocked' ? 'blocked' : isAllowed ? 'allowed' : 'needs a grant under default deny'}`;
  });
}
