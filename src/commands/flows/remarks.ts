import { count } from '../../base/text.ts';
import { gapsIn } from '../../cli/output/traffic.ts';
import { formatPair } from '../../cli/output/values.ts';
import { PATH_LIMITS } from '../../network/hubble/limits.ts';
import { DENY_RULE, isPolicyDrop, NOT_ALLOWED, NOT_AUTHENTICATED } from '../../network/hubble/sighting.ts';
import { explainCall, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import type { ServiceCall } from '../../network/traffic/calls.ts';
import type { No } from '../../repo/plan/answer.ts';
import type { Display } from '../../repo/workspace.ts';
import { describeMiss, whomToAsk } from '../can-i/output.ts';
import type { DraftPlan } from './drafting.ts';
import type { CatalogAdvice } from './unmatched.ts';

/** All that `flows` found and did. */
export interface FlowReport extends FlowAnalysis {
  readonly withinTeams: boolean;
  readonly catalog: readonly CatalogAdvice[];
  /** Only with `--write`. */
  readonly plan?: DraftPlan;
  readonly display: Display;
}

export type Remark = readonly [label: 'cause' | 'nearest' | 'obstacle' | 'ask' | 'policy', text: string];

const FIND_POLICY = 'look at another policy, with servicegrant can-i --cluster';

/** Why a call was blocked, or has no grant, and whom to ask. Nothing for one that is granted and works. */
export function remarksOn(call: ServiceCall, { index, display }: FlowReport): Remark[] {
  const isFine = call.grants.length > 0 && call.seen === 'passed' && !call.isAudited;
  if (isFine) return [];
  const cause = causeOf(call);
  const isPolicy = call.seen === 'passed' || call.dropReasons.some(isPolicyDrop);
  const no = call.grants.length === 0 && isPolicy ? explainCall(call, index) : undefined;
  const verb = call.seen === 'passed' ? 'allowed' : 'denied';
  const named: Remark[] = [['policy', `Hubble says ${verb} by ${call.policies.join(', ')}`]];
  return [
    ...(cause === undefined ? [] : [['cause', cause] as const]),
    ...(call.policies.length > 0 ? named : []),
    ...(no ? answerRemarks(call, no, display) : []),
  ];
}

function causeOf({ seen, grants: [record], dropReasons, isAudited }: ServiceCall): string | undefined {
  const granted = record && `granted by ${record.name}`;
  if (seen === 'passed')
    return isAudited
      ? `audit mode: it would have been dropped${granted ? `, though ${granted}, so ${FIND_POLICY}` : ''}`
      : undefined;
  if (dropReasons.includes(DENY_RULE))
    return `a deny rule (${DENY_RULE}) outranks any grant, so ${FIND_POLICY}`;
  if (dropReasons.includes(NOT_ALLOWED))
    return granted && `${granted}, so ${FIND_POLICY}, or at whether the grant was Ready at the time`;
  if (dropReasons.includes(NOT_AUTHENTICATED))
    return `mutual authentication (${NOT_AUTHENTICATED}), which drops packets until its handshake ends`;
  return `${dropReasons.join(', ')}, which is no policy's doing: a grant changes nothing`;
}

function answerRemarks(call: ServiceCall, no: No, display: Display): Remark[] {
  const { miss, obstacles } = no;
  const nearest =
    miss && `${miss.record.name} (${display(miss.record.document.file)}) ${describeMiss(miss, call)}`;
  return [
    ['nearest', nearest ?? 'no grant joins these two services'],
    ...obstacles
      .filter(({ message }) => message !== miss?.record.refusal?.message)
      .map((found): Remark => ['obstacle', `${found.reason}: ${found.message}`]),
    ['ask', whomToAsk(call, no)],
  ];
}

/** What the result leaves out. */
export function notesOn({ coverage, calls, doubtful }: FlowReport): string[] {
  const { outside, droppedOutside, otherCluster, otherProtocol } = coverage.beyondGrants;
  const dropped = droppedOutside > 0 ? ` (${droppedOutside} dropped)` : '';
  const beyond = [
    outside + droppedOutside > 0 &&
      `${count(outside + droppedOutside, 'record')} with a node or the world${dropped}`,
    otherCluster > 0 && `${count(otherCluster, 'record')} between clusters`,
    otherProtocol > 0 && `${count(otherProtocol, 'record')} of ICMP or SCTP`,
  ].filter((part) => part !== false);
  const crowded = calls.filter(({ hasMoreRequests }) => hasMoreRequests);
  return [
    ...gapsIn(coverage),
    ...(beyond.length > 0
      ? [`No grant can cover ${beyond.join(', ')}: default deny needs other policies for those.`]
      : []),
    ...new Set(
      doubtful.map((call) => `Left out what may be replies, to ports from 32768 up: ${formatPair(call)}.`),
    ),
    ...new Set(
      crowded.map(
        (call) =>
          `Not every request was judged, as a call keeps ${PATH_LIMITS.unnamed.perCall} distinct paths at most: ${formatPair(call)}.`,
      ),
    ),
  ];
}
