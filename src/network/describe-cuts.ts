import { formatRoute } from '../api/route.ts';
import { formatService } from '../api/service.ts';
import { SETTINGS_FILE, type Settings } from '../api/settings.ts';
import { count, printable } from '../base/text.ts';
import type { Direction } from '../grant/labels.ts';
import { selectorKey } from '../grant/parties/party.ts';
import type { Cut, KnownCall } from './cuts.ts';
import type { Side } from './decision.ts';
import { describeDoubts, describePorts, entityOf, placeOf } from './describe.ts';
import { isDnsLookup } from './dns.ts';
import { ADDRESS, GATEWAY, NAMES, OUTSIDE, type Pods } from './pods.ts';
import { fieldOf, type Place, type RuleSource } from './policies/policy-rule.ts';

export const MAKE_ADDITIVE = `set isolation: Baseline in ${SETTINGS_FILE}, so that grants only add`;
const WITH_PROXY = 'and for a host name, a DNS rule that sends lookups through the proxy';

/** As `world -> web in store on port 443/TCP`. */
export function describeCall({ from, to, ports, request, evidence }: KnownCall): string {
  const line = request ? ` for ${printable(formatRoute(request))}` : '';
  return `${from} -> ${to} on ${describePorts(ports)}${line}${evidence ? ` (${evidence.text})` : ''}`;
}

export function describeSource(source: RuleSource & Place): string {
  return source.entry ? `grant ${source.entry.name}` : `the policy at ${placeOf(source)}`;
}

/** Why a call is cut, or may be, and what keeps it. */
export function adviseOnCut(cut: Cut, settings: Settings): string {
  const advice = howToKeep(cut, settings);
  return cut.call.mayBeReply ? `the log lacks its opening, so it may be a reply. If not, ${advice}` : advice;
}

function howToKeep({ call, cause, before, after, refusal }: Cut, settings: Settings): string {
  const end = after.direction === 'egress' ? 'caller' : 'callee';
  if (cause === 'narrowed') {
    const [filtering] = after.allows.filter(({ rule }) => rule.filter);
    const through = filtering ? ` ${describeSource(fieldOf(filtering.rule))}` : '';
    return `fewer requests pass${through}, and the log does not show all of them: check that none is lost`;
  }
  if (cause === 'unknown' && !call.evidence)
    return `it depends on ${describeDoubts(after.doubts)}: settle that, or ${howToAllow(call, after, settings)}`;
  if (after.cause === 'deny' && after.by) return `${describeSource(after.by)} denies it: narrow that rule`;
  if (before.cause === 'allow' && before.by) {
    const source = describeSource(before.by);
    if (refusal) return `${source} is now refused (${refusal.reason}): ${refusal.message}`;
    if (cause === 'ungranted')
      return `keep what ${source} allows, unless the ${end}'s policies, which are not given, let it pass`;
    return `keep what ${source} allows${NAMES in call.callee.labels ? `, ${WITH_PROXY}` : ''}`;
  }
  if (after.cause === 'filter' && after.by) return `add the request to ${describeSource(after.by)}`;
  return howToAllow(call, after, settings) + (after.defaultDeny?.entry ? `, or ${MAKE_ADDITIVE}` : '');
}

function howToAllow(call: KnownCall, { direction }: Side, settings: Settings): string {
  const { caller, callee, subject, target, ports } = call;
  const [own, peer] = direction === 'egress' ? [caller, callee] : [callee, caller];
  // Any other policy would itself close the pods that it selects.
  const inPolicyWith = (flags: string): string =>
    `in a policy of ${printable(own.namespace ?? 'the cluster')} that has enableDefaultDeny: { ${flags} }`;
  const inPolicy = inPolicyWith(`${direction}: false`);
  if (isDnsLookup(callee, ports, settings))
    return direction === 'egress'
      ? `allow DNS ${inPolicy}, as isolate does for the resolver under dns in ${SETTINGS_FILE}`
      : `first allow the whole cluster's lookups ${inPolicy}`;
  if (peer.namespace === OUTSIDE)
    return `first allow ${narrowestPeer(peer, direction, settings)} on that port, ${inPolicy}${NAMES in peer.labels && !settings.dns.proxy ? ' (toFQDNs allows nothing while dns.proxy is off)' : ''}`;
  if (peer.isRemote === true || callee.namespace === GATEWAY) return `first allow it ${inPolicy}`;
  if (subject && target && selectorKey(subject) === selectorKey(target))
    return `first allow both its ingress and its egress, ${inPolicyWith('ingress: false, egress: false')}`;
  if (!subject || !target)
    return call.evidence
      ? `first grant it, or allow it ${inPolicy}`
      : 'first name both ends in the catalog, and grant it';
  const protocol = ports.protocols.includes('TCP') ? '' : ' --protocol UDP';
  return `first run servicegrant new ${formatService(subject)} ${formatService(target)} --port ${ports.first}${protocol}`;
}

function narrowestPeer({ labels }: Pods, direction: Direction, { dns }: Settings): string {
  // Callers' addresses change, so a rule for those in the log would not last.
  if (direction === 'ingress') return `fromEntities: [${entityOf(labels)}]`;
  const { [ADDRESS]: address, [NAMES]: names } = labels;
  if (names !== undefined && dns.proxy)
    return printable(`toFQDNs: [{ matchName: ${names.split(' ')[0] ?? ''} }]`);
  if (address === undefined || entityOf(labels) !== 'world') return `toEntities: [${entityOf(labels)}]`;
  return printable(`toCIDR: [${address}/${address.includes(':') ? 128 : 32}]`);
}

/** What a new default deny does to a call, and to so many others. */
export function describeIsolated({ call, isCertain }: Cut, others: number, { entry }: RuleSource): string {
  const closer = entry
    ? 'a grant closes its target to all that nothing allows, so this one'
    : 'this default deny';
  const more = others > 0 ? `, and ${count(others, 'other call')}` : '';
  return `${closer} ${isCertain ? 'cuts' : 'may cut'} ${describeCall(call)}${more}`;
}
