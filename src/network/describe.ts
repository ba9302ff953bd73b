import { unique } from '../base/collections.ts';
import { listFew, printable } from '../base/text.ts';
import { formatPath } from '../base/value.ts';
import { formatLabels, type Labels } from '../grant/parties/party.ts';
import type { Side } from './decision.ts';
import {
  ADDRESS,
  ANY_NODE,
  API_SERVER,
  GATEWAY,
  labelOf,
  listedIn,
  NAMES,
  OUTSIDE,
  RESERVED,
  type Ends,
  type Pods,
} from './pods.ts';
import { fieldOf, OWN_END, type Place, type PolicyRule, type Ports } from './policies/policy-rule.ts';

export function describePods(all: Pods, serviceLabel: string): string {
  const { namespace, labels, conditions } = all;
  if (namespace === GATEWAY) return "Cilium's Gateway";
  if (all === ANY_NODE) return 'the nodes';
  const listed = listedIn(all, NAMES) ?? listedIn(all, ADDRESS);
  const excepted = conditions.find(({ key, operator }) => key === ADDRESS && operator === 'NotIn')?.values;
  const exception = excepted ? ` except ${listFew(excepted, 3)}` : '';
  if (namespace === OUTSIDE) return listed ? printable(listFew(listed, 3) + exception) : entityOf(labels);
  const service = Object.keys(labels).length === 1 ? labelOf(labels, serviceLabel) : undefined;
  const pods =
    service ?? (formatLabels(labels) || (conditions.length > 0 && namespace ? 'some pods' : 'pods'));
  return printable(`${pods} in ${namespace ?? 'any namespace'}`);
}

/** The most telling of the entities that a peer outside is. */
export function entityOf(labels: Labels): string {
  const keys = Object.keys(labels).filter((key) => key !== ADDRESS && key !== NAMES);
  return printable((keys.find((key) => key === API_SERVER) ?? keys[0] ?? OUTSIDE).slice(RESERVED.length));
}

export function describeEnds({ caller, callee }: Ends, serviceLabel: string): string {
  return `${describePods(caller, serviceLabel)} to ${describePods(callee, serviceLabel)}`;
}

export function describePorts({ first, last, protocols }: Ports): string {
  if (protocols.length === 0) return 'a protocol other than TCP and UDP';
  const protocol = protocols.length === 1 ? `/${protocols.join()}` : '';
  if (first === last) return `port ${first}${protocol}`;
  return first === 1 && last === 65535 ? 'every port' : `ports ${first}-${last}${protocol}`;
}

export function describeDoubts(doubts: readonly string[]): string {
  return unique(doubts).join(' and ');
}

/** Why a side that has no allow for a call may pass it all the same. */
export function explainOpenSide({ direction, defaultDeny, isSeen, faultyPolicy }: Side): string {
  const whose = OWN_END[direction];
  if (faultyPolicy)
    return `the ${whose}'s policy at ${placeOf({ document: faultyPolicy, path: [] })} may not be in force as written`;
  if (!isSeen) return `the input has no policy from the ${whose}'s namespace`;
  if (!defaultDeny) return `the ${whose} has no default deny`;
  return `the ${whose}'s default deny, at ${placeOf(defaultDeny)}, depends on ${describeDoubts(defaultDeny.doubts)}`;
}

export function placeOf({ document, path }: Place): string {
  const line = document.lineOf(path);
  // A live object has no lines.
  return printable(line > 0 ? `${document.file}:${line}` : `${document.file} ${formatPath(path)}`.trim());
}

export function placeOfRule(rule: PolicyRule): string {
  return placeOf(fieldOf(rule));
}

/** Follows a claim that rests on doubts. */
export function describeProviso({ doubts }: { readonly doubts: readonly string[] }): string {
  return doubts.length > 0 ? ` (depending on ${describeDoubts(doubts)})` : '';
}
