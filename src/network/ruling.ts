import { textAt } from '../base/value.ts';
import type { Direction } from '../grant/labels.ts';
import { DIRECTIONS, type Network, type Span } from './network.ts';
import { podsOfParty, type Pods } from './pods.ts';
import { EVERY_PORT, type Ports } from './policies/policy-rule.ts';
import type { Question } from './question.ts';
import { locateRule, decide, type SideVerdict } from './verdict.ts';

/** What all policies together do to the call in a question. */
export interface Ruling {
  readonly outcome: 'allowed' | 'unknown' | 'drop' | '403' | 'redirect';
  /** The ports that the two verdicts are about. */
  readonly ports: Ports;
  readonly egress: SideVerdict;
  readonly ingress: SideVerdict;
  /** The namespaces of which the input has no policy, so that their pods are taken to have no other policy. */
  readonly unseen: readonly string[];
}

const NO_PODS: SideVerdict = {
  verdict: 'unknown',
  cause: 'open',
  doubts: ['which pods the two services are'],
};
const UNLOCATED: Ruling = {
  outcome: 'unknown',
  ports: EVERY_PORT,
  egress: NO_PODS,
  ingress: NO_PODS,
  unseen: [],
};

/**
 * With no port in the question, the port on which the call gets furthest. Among equals, that is one of
 * `granted`, and then one that the most rules speak of.
 */
export function ruleOn(network: Network, question: Question, granted: readonly number[] = []): Ruling {
  const { subject, target, port, protocol, request } = question;
  if (subject.namespace === '' || target.namespace === '') return UNLOCATED;
  const asked = {
    first: port ?? EVERY_PORT.first,
    last: port ?? EVERY_PORT.last,
    protocols: protocol ? [protocol] : EVERY_PORT.protocols,
  };
  const call = { caller: podsOfParty(subject), callee: podsOfParty(target) };
  const doubted = {
    egress: doubtOn(network, 'egress', call.caller),
    ingress: doubtOn(network, 'ingress', call.callee),
  };
  const ranked = network.spansOf(call, asked).map((span) => {
    const egress = doubted.egress ?? decide(span.egress, request);
    const ingress = doubted.ingress ?? decide(span.ingress, request);
    const outcome = outcomeOf([egress, ingress]);
    const unseen = [
      ...(span.egress.isSeen ? [] : [subject.namespace]),
      ...(span.ingress.isSeen ? [] : [target.namespace]),
    ];
    const ruling = { outcome, ports: span.ports, egress, ingress, unseen: [...new Set(unseen)] };
    return { ruling, rank: rankOf(outcome, span, granted) };
  });
  return ranked.sort((left, right) => right.rank - left.rank)[0]?.ruling ?? UNLOCATED;
}

/** What leaves every call of these pods in doubt, whatever the rules for it say. */
function doubtOn(network: Network, direction: Direction, pods: Pods): SideVerdict | undefined {
  const [conflict] = network.conflicts.on(direction, pods);
  if (conflict) {
    const doubt = `a rule that ${conflict.clash} on port ${conflict.rule.ports.first}, where another for the same peer does not`;
    return { verdict: 'unknown', cause: 'conflict', by: locateRule(conflict.rule, 'peer'), doubts: [doubt] };
  }
  const passedOver = network.policies.notes.find(({ document }) =>
    [undefined, pods.namespace].includes(textAt(document.value, 'metadata', 'namespace')),
  );
  if (!passedOver) return undefined;
  const { document, path } = passedOver;
  const doubt = `what a ${textAt(document.value, 'kind') ?? ''} does`;
  return {
    verdict: 'unknown',
    cause: 'other-kind',
    by: { document, path, origin: 'unread' },
    doubts: [doubt],
  };
}

function outcomeOf(sides: readonly SideVerdict[]): Ruling['outcome'] {
  // The caller meets its own side first.
  const stop = sides.find(({ verdict }) => verdict === 'denied');
  if (!stop) return sides.some(({ verdict }) => verdict === 'unknown') ? 'unknown' : 'allowed';
  return stop.cause === 'filter' ? '403' : stop.cause === 'redirect' ? 'redirect' : 'drop';
}

function rankOf(outcome: Ruling['outcome'], span: Span, granted: readonly number[]): number {
  const reach = outcome === 'allowed' ? 2 : Number(outcome === 'unknown');
  const isGranted = granted.some((port) => span.ports.first <= port && port <= span.ports.last);
  const speaking = DIRECTIONS.filter((direction) => span[direction].allows.length > 0).length;
  return 8 * reach + 4 * Number(isGranted) + speaking;
}
