import { groupBy } from '../../../base/collections.ts';
import type { GrantData, ReportData, ServiceData } from '../data.ts';
import type { Address } from './address.ts';

export const report = JSON.parse(document.getElementById('data')?.textContent ?? '') as ReportData;

/** A grant or an observed call. */
export interface Between {
  readonly from?: number;
  readonly to?: number;
}

export function serviceAt(index: number | undefined): ServiceData | undefined {
  return index === undefined ? undefined : report.services[index];
}

export function givesAccess({ status }: GrantData): boolean {
  return status === 'active' || status === 'expiring';
}

interface State {
  readonly key: string;
  readonly label: string;
  readonly holds: (grant: GrantData) => boolean;
  readonly tone?: 'warning' | 'bad';
  /** Offered only when a grant has it. */
  readonly isRare?: boolean;
}

const live = (holds: (grant: GrantData) => boolean) => (grant: GrantData) =>
  givesAccess(grant) && holds(grant);

const ALL_STATES: readonly State[] = [
  { key: 'active', label: 'Give access', holds: givesAccess },
  { key: 'whole-port', label: 'Open a whole port', holds: live(({ isWholePort }) => isWholePort) },
  { key: 'never', label: 'Never expire', holds: live(({ expires }) => expires === 'never') },
  { key: 'soon', label: 'Expire in 14 days', holds: ({ status }) => status === 'expiring', tone: 'warning' },
  { key: 'refused', label: 'Refused or expired', holds: (grant) => !givesAccess(grant), tone: 'bad' },
  {
    key: 'gate',
    label: 'Fail the gate',
    holds: live(({ problems }) => problems.length > 0),
    tone: 'bad',
    isRare: true,
  },
  {
    key: 'references',
    label: 'Allow references',
    holds: live(({ references }) => references.length > 0),
    isRare: true,
  },
  { key: 'not-seen', label: 'Not seen in use', holds: ({ use }) => use?.state === 'NotSeen', isRare: true },
];

export const STATES = ALL_STATES.filter(({ isRare, holds }) => !isRare || report.grants.some(holds));

export function hasWords(query: string | undefined, textOf: () => string): boolean {
  if (!query) return true;
  const text = textOf().toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function namesOf(service: ServiceData | undefined): string {
  return service ? `${service.id} ${service.namespace ?? ''}/${service.name}` : '';
}

/** The filters on teams and stage, and the search over both services and `words`. */
export function isBetween(pair: Between, address: Address, words: () => unknown[]): boolean {
  const { q, team, from, to, stage } = address;
  const [caller, callee] = [serviceAt(pair.from), serviceAt(pair.to)];
  return (
    (!team || caller?.team === team || callee?.team === team) &&
    (!from || caller?.team === from) &&
    (!to || callee?.team === to) &&
    (!stage || caller?.stage === stage || callee?.stage === stage) &&
    hasWords(q, () => [namesOf(caller), namesOf(callee), ...words()].flat().join(' '))
  );
}

export function grantsAt(address: Address): GrantData[] {
  const state = ALL_STATES.find(({ key }) => key === address.state);
  return report.grants.filter(
    (grant) => (!address.state || state?.holds(grant)) && isBetween(grant, address, () => wordsOf(grant)),
  );
}

function wordsOf({ name, ports, routes, references, reason, file, problems, added, changed }: GrantData) {
  const commits = [added, changed].flatMap((index) => report.commits[index ?? -1] ?? []);
  return [
    ...[name, ports, routes, references, reason, file],
    problems.map((problem) => problem.reason),
    commits.map(({ id, author }) => `${id.slice(0, 7)} ${author}`),
  ];
}

const bySide = {
  from: groupBy(report.grants, ({ from }) => from),
  to: groupBy(report.grants, ({ to }) => to),
};

/** The grants with a service on one side, and those for a wider set of pods that holds it. Live ones first. */
export function grantsWith(side: keyof Between, index: number): GrantData[] {
  return [index, ...(serviceAt(index)?.within ?? [])]
    .flatMap((each) => bySide[side].get(each) ?? [])
    .sort((left, right) => Number(givesAccess(right)) - Number(givesAccess(left)));
}
