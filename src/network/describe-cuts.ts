import { catalogFile } from '../api/catalog.ts';
import { OUTSIDE_ENTRY } from '../api/outside.ts';
import { formatRoute } from '../api/route.ts';
import { formatService, sameService } from '../api/service.ts';
import { SETTINGS_FILE, type Settings } from '../api/settings.ts';
import { count, printable } from '../base/text.ts';
import type { Cut, KnownCall } from './cuts.ts';
import type { Side } from './decision.ts';
import { describeDoubts, describePorts, placeOf } from './describe.ts';
import { isDnsLookup } from './dns.ts';
import { formForPeer } from './forms.ts';
import { GATEWAY, NAMES, OUTSIDE } from './pods.ts';
import { fieldOf, OWN_END, type Place, type RuleSource } from './policies/policy-rule.ts';

const MAKE_ADDITIVE = `set isolation: Baseline in ${SETTINGS_FILE}, so that grants only add`;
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
  const end = OWN_END[after.direction];
  if (cause === 'narrowed') {
    const [filtering] = after.allows.filter(({ rule }) => rule.filter);
    const through = filtering ? ` ${describeSource(fieldOf(filtering.rule))}` : '';
    return `fewer requests pass${through}, and the log does not show all of them: check that none is lost`;
  }
  if (cause === 'unknown' && after.by?.origin === 'unread')
    return `${describeSource(after.by)} cannot be judged as written: correct it, or give the output of kustomize build`;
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
  const inPolicy = `in a policy of ${printable(own.namespace ?? 'the cluster')} that has enableDefaultDeny: { ${direction}: false }`;
  if (isDnsLookup(callee, ports, settings))
    return direction === 'egress'
      ? `allow DNS ${inPolicy}, as isolate does for the resolver under dns in ${SETTINGS_FILE}`
      : `first allow the whole cluster's lookups ${inPolicy}`;
  const named = direction === 'egress' ? target : subject;
  if (peer.namespace === OUTSIDE && (!named || target?.entity === 'world')) {
    const form = formForPeer(peer, direction, settings);
    if (!form) return `first allow it ${inPolicy}`;
    const line = JSON.stringify(form)
      .replaceAll('"', '')
      .replace(/^\{(\w+):(.*)\}$/, '{ $1: $2 }');
    return `first name it as ${line} in ${catalogFile(OUTSIDE_ENTRY)}, and grant it`;
  }
  if (target?.hosts && !settings.dns.proxy)
    return 'a host grant allows nothing while dns.proxy is off: turn it on, or name the host by cidrs';
  if (callee.namespace === GATEWAY) return `first allow it ${inPolicy}`;
  if (!subject || !target)
    return call.evidence
      ? `first grant it, or allow it ${inPolicy}`
      : 'first name both ends in the catalog, and grant it';
  // Its other requests are in the log too, and the whole port would be wider.
  if (call.request)
    return `first draft its routes with servicegrant flows --write${subject.team === target.team ? ' --within-teams' : ''}`;
  const protocol = ports.protocols.includes('TCP') ? '' : ' --protocol UDP';
  return `first run servicegrant new ${formatService(subject)} ${formatService(target)} --port ${ports.first}${protocol}${sameService(subject, target) ? ' --between-replicas' : ''}`;
}

/** What a new default deny does to a call, and to so many others. */
export function describeIsolated({ call, isCertain }: Cut, others: number, { entry }: RuleSource): string {
  const closer = entry
    ? 'a grant closes its target to all that nothing allows, so this one'
    : 'this default deny';
  const more = others > 0 ? `, and ${count(others, 'other call')}` : '';
  return `${closer} ${isCertain ? 'cuts' : 'may cut'} ${describeCall(call)}${more}`;
}
