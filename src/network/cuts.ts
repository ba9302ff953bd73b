import type { Finding } from '../api/finding.ts';
import type { Role } from '../api/grant.ts';
import { groupBy, onlyIn } from '../base/collections.ts';
import type { SourceDocument } from '../base/source.ts';
import { valueAt } from '../base/value.ts';
import type { Direction } from '../grant/labels.ts';
import type { Party } from '../grant/parties/party.ts';
import { DIRECTIONS, isSure, scopesOfRule, type Call, type RuleHit, type Side } from './decision.ts';
import type { Network } from './network.ts';
import { isGoverned, keyOfEnds, keyOfPods } from './pods.ts';
import type { Isolation } from './policies/policy-rule.ts';
import { isCovered } from './scopes.ts';

/** A call that something shows to be needed: a log, another's egress rule, a Service or the cluster's DNS. */
export interface KnownCall extends Call, Partial<Record<Role, Party>> {
  /** Its ends in words. */
  readonly from: string;
  readonly to: string;
  /** What shows it, where that is no log. */
  readonly evidence?: { readonly text: string; readonly document?: SourceDocument };
  /** It may hold requests that are not known. */
  readonly hidesRequests?: boolean;
  /** Its packets go to a port that could be a client's, and neither an opening nor a grant shows that it is not. */
  readonly mayBeReply?: boolean;
}

/** What a change does to one side of a call. */
export interface Cut<Known extends KnownCall = KnownCall> {
  readonly call: Known;
  /** `ungranted` is a grant's half that goes from a namespace whose policies are not given. */
  readonly cause: 'denied' | 'ungranted' | 'unknown' | 'narrowed';
  readonly isCertain: boolean;
  readonly before: Side;
  readonly after: Side;
  /** Why the grant that allowed it is no longer in force. */
  readonly refusal?: Finding;
}

/** The one answer to "does this change cut this call?". Neither network assumes a default deny. */
export function findCut<Known extends KnownCall>(
  call: Known,
  base: Network,
  head: Network,
  directions: readonly Direction[] = DIRECTIONS,
): Cut<Known> | undefined {
  const [old, fresh] = [base.decide(call), head.decide(call)];
  // If a log shows it all the same, it is older than the base, or a policy that is not given lets it through.
  const wasStopped = old.outcome !== 'allowed' && old.outcome !== 'unknown';
  if (wasStopped && call.evidence) return undefined;
  const cuts = directions.flatMap((direction) => {
    const [before, after] = [old[direction], fresh[direction]];
    const cause = causeOfCut(call, before, after);
    const isCertain =
      !wasStopped &&
      !call.mayBeReply &&
      (cause === 'denied' ||
        (cause === 'ungranted' && direction === (isGoverned(call.callee) ? 'ingress' : 'egress')));
    return cause ? { call, cause, isCertain, before, after } : [];
  });
  const cut =
    cuts.findLast(({ isCertain }) => isCertain) ??
    cuts.findLast(({ cause }) => cause === 'denied') ??
    cuts.at(-1);
  const granted = cut?.before.by?.entry;
  if (!cut || !granted) return cut;
  return { ...cut, refusal: head.grantsBetween(call).find(({ name }) => name === granted.name)?.refusal };
}

function causeOfCut({ hidesRequests }: KnownCall, before: Side, after: Side): Cut['cause'] | undefined {
  if (before.verdict === 'denied') return undefined;
  if (after.verdict === 'denied') return 'denied';
  const isSeen = before.isSeen || after.isSeen;
  if (!isSeen && before.cause === 'allow' && before.by?.entry && after.cause !== 'allow') return 'ungranted';
  if (after.verdict === 'unknown') return isTightened(before, after) ? 'unknown' : undefined;
  return hidesRequests && isNarrowed(before, after, isSeen) ? 'narrowed' : undefined;
}

/** A doubt that both sides share is not the change's. */
function isTightened(before: Side, after: Side): boolean {
  const strength = ({ defaultDeny }: Side): number => (defaultDeny ? 1 + Number(isSure(defaultDeny)) : 0);
  return (
    before.verdict === 'allowed' ||
    strength(after) > strength(before) ||
    onlyIn(before.allows, after.allows, keyOfHit).length +
      onlyIn(after.denies, before.denies, keyOfHit).length >
      0
  );
}

function isNarrowed(before: Side, after: Side, isSeen: boolean): boolean {
  const passesAll = ({ defaultDeny, allows }: Side): boolean =>
    (!defaultDeny && (isSeen || allows.length === 0)) ||
    allows.some((hit) => isSure(hit) && (!hit.rule.filter || hit.rule.filter.names?.includes('*')));
  if (passesAll(after)) return false;
  if (passesAll(before)) return true;
  const kept = after.allows.filter(isSure).flatMap(({ rule }) => scopesOfRule(rule));
  return onlyIn(before.allows, after.allows, keyOfHit).some(({ rule }) => {
    const scopes = scopesOfRule(rule);
    return scopes.length === 0 || scopes.some((scope) => !isCovered(scope, kept));
  });
}

function keyOfHit({ rule, doubts }: RuleHit): string {
  // Of what cannot be read into a rule, only the text shows a change.
  const isOpaque = rule.origin === 'unread' || rule.filter?.also !== undefined;
  const text = isOpaque ? rule.document.value : rule.doubt && valueAt(rule.document.value, ...rule.at.peer);
  return keyOfEnds(rule) + JSON.stringify([rule.filter?.http, doubts, text]);
}

/** The default denies of `head` on pods that are open in `base`. */
export function findIsolated(base: Network, head: Network): Isolation[] {
  const keyOf = ({ direction, pods }: Isolation): string => direction + keyOfPods(pods);
  const readIn = ({ isolations }: Network): Isolation[] =>
    isolations.filter(({ origin }) => origin !== 'unread');
  const added = onlyIn(readIn(head), readIn(base), keyOf);
  return [...groupBy(added, keyOf).values()]
    .map(([first]) => first)
    .filter(({ direction, pods }) => !base.isSurelyClosed(direction, pods));
}

/** The reverse. A policy that can no longer be read may well still close its pods. */
export function findOpened(base: Network, head: Network): Isolation[] {
  return findIsolated(head, base).filter(
    ({ direction, pods }) => head.defaultDenyOf(direction, pods)?.origin !== 'unread',
  );
}
