import { groupBy } from '../../../base/collections.ts';
import type { Commit, GrantChange, GrantData, Problem, ReportData, ServiceData } from '../data.ts';
import type { Address } from './address.ts';

export const report = JSON.parse(document.getElementById('data')?.textContent ?? '') as ReportData;

export const DAY = 24 * 60 * 60 * 1000;
export const USES = {
  Seen: ['Seen', 'good'],
  PartlySeen: ['Partly seen', 'good'],
  NotSeen: ['Not seen', 'warning'],
  Unknown: ['Unknown', ''],
} as const;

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

export function problemsOf({ problems }: GrantData): Problem[] {
  return problems.flatMap((index) => report.problems[index] ?? []);
}

export function failsGate(grant: GrantData): boolean {
  return problemsOf(grant).some(({ severity }) => severity === 'error');
}

function commitsOf({ landed, merged, written }: GrantChange): Commit[] {
  return [landed, ...merged, ...written.map(({ commit }) => commit)].flatMap(
    (index) => report.commits[index] ?? [],
  );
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
  { key: 'gate', label: 'Fail the gate', holds: failsGate, tone: 'bad', isRare: true },
  {
    key: 'unenforced',
    label: 'Not enforced',
    holds: ({ isEnforced }) => isEnforced === false,
    tone: 'warning',
    isRare: true,
  },
  {
    key: 'unsure',
    label: 'May not be enforced',
    holds: ({ isEnforced }) => isEnforced === null,
    isRare: true,
  },
  {
    key: 'approved',
    label: 'Have an approval',
    holds: ({ approvals }) => approvals !== undefined,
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
  return service
    ? `${service.id} ${service.namespace ?? ''}/${service.name} ${service.isOutside ? service.pods : ''}`
    : '';
}

/** A grant for a whole namespace is found under each service in it. */
function namesWithin(service: ServiceData | undefined): string[] {
  return [service, ...(service?.holds.map(serviceAt) ?? [])].map(namesOf);
}

/** The filters on teams and stage, and the search over both services and `words`. */
export function isBetween(pair: Between, address: Address, words: () => unknown[]): boolean {
  const { q, team, stage, from, fromStage, to, toStage } = address;
  const [caller, callee] = [serviceAt(pair.from), serviceAt(pair.to)];
  return (
    (!team || caller?.team === team || callee?.team === team) &&
    (!from || caller?.team === from) &&
    (!to || callee?.team === to) &&
    (!fromStage || caller?.stage === fromStage) &&
    (!toStage || callee?.stage === toStage) &&
    (!stage || caller?.stage === stage || callee?.stage === stage) &&
    hasWords(q, () => [namesWithin(caller), namesWithin(callee), ...words()].flat().join(' '))
  );
}

export function grantsAt(address: Address): GrantData[] {
  const state = ALL_STATES.find(({ key }) => key === address.state);
  // As `list --expiring`, it keeps those that have expired too.
  const deadline = Date.parse(report.now) + Number(address.expiring) * DAY;
  return report.grants.filter(
    (grant) =>
      (!address.state || state?.holds(grant)) &&
      (!address.use || grant.use?.state === address.use) &&
      (!address.expiring || Date.parse(grant.expires ?? '') <= deadline) &&
      isBetween(grant, address, () => wordsOf(grant)),
  );
}

function wordsOf(grant: GrantData) {
  const { name, ports, routes, references, reason, file, approvals, changes } = grant;
  return [
    ...[name, ports, routes, references, reason, file, approvals],
    problemsOf(grant).map((problem) => problem.reason),
    changes
      .flatMap(commitsOf)
      .flatMap(({ id, subject, author, committer, trailers }) => [
        id,
        subject,
        author,
        committer,
        ...trailers,
      ]),
  ];
}

const bySide = {
  from: groupBy(report.grants, ({ from }) => from),
  to: groupBy(report.grants, ({ to }) => to),
};

/** The grants with a service on one side, and those of every service that has some of its pods. Live ones first. */
export function grantsWith(side: keyof Between, index: number): GrantData[] {
  return [index, ...(serviceAt(index)?.shares ?? [])]
    .flatMap((each) => bySide[side].get(each) ?? [])
    .sort((left, right) => Number(givesAccess(right)) - Number(givesAccess(left)));
}
