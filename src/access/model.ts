import { findingIn, type Finding, type LocatedFinding } from '../api/finding.ts';
import { ROLES, toParty, type AcceptedGrant, type Grant, type Party, type Role } from '../api/grant.ts';
import type { Reason } from '../api/reasons.ts';
import { parseService, SERVICE_KEYS } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import type { SourceDocument, SourceFile } from '../document/source.ts';
import { textAt } from '../document/value.ts';
import { checkMisplacedLimits } from '../gate/misplaced-limits.ts';
import { checkDirectory, checkServices, checkUniqueNames } from '../gate/placement.ts';
import { judgeFiles, type JudgedGrant } from '../repository/judge.ts';
import type { Facts } from '../rules/facts.ts';
import { checkReserved } from '../rules/reserved.ts';

/** What a document asks for. A malformed one has no `grant`, but may still name its parties. */
export interface GrantSummary {
  readonly name: string;
  readonly subject?: Party;
  readonly target?: Party;
  readonly grant?: Grant;
}

/** A committed grant, and what the function would make of it. */
export interface GrantRecord extends GrantSummary {
  readonly document: SourceDocument;
  readonly state: 'Accepted' | 'Undecided' | Reason;
  readonly refusal?: Finding;
}

export interface AcceptedRecord extends GrantRecord {
  readonly grant: AcceptedGrant;
}

/** The one model behind every view of access. */
export interface Access {
  readonly facts: Facts;
  readonly records: readonly GrantRecord[];
  /** Files and documents among the grants that could not be read as one. */
  readonly strays: readonly LocatedFinding[];
}

export function accessOf(files: readonly SourceFile[], facts: Facts): Access {
  const { grants, strays } = judgeFiles(files, facts);
  return { facts, strays, records: grants.map((judged) => toRecord(judged, facts.settings)) };
}

export function summaryOf(document: unknown, grant: Grant | undefined, settings: Settings): GrantSummary {
  if (grant) return { name: grant.name, subject: grant.subject, target: grant.target, grant };
  const partyAt = (role: Role): Party | undefined => {
    const service = parseService(SERVICE_KEYS.map((key) => textAt(document, 'spec', role, key)).join('/'));
    return service && toParty(service, settings);
  };
  const name = textAt(document, 'metadata', 'name') ?? '';
  return { name, subject: partyAt('subject'), target: partyAt('target') };
}

function toRecord({ document, verdict }: JudgedGrant, settings: Settings): GrantRecord {
  const refusal = verdict.outcome === 'refused' ? verdict.findings[0] : undefined;
  const state = verdict.outcome === 'accepted' ? 'Accepted' : (refusal?.reason ?? 'Undecided');
  return { ...summaryOf(document.value, verdict.grant, settings), document, state, refusal };
}

export function isAccepted(record: GrantRecord): record is AcceptedRecord {
  return record.state === 'Accepted';
}

export function hasParties<T extends GrantSummary>(summary: T): summary is T & Record<Role, Party> {
  return ROLES.every((role) => summary[role] !== undefined);
}

/** Policies select pods, not coordinates, and two spellings of a service can name the same pods. */
export function podsOf(party: Party): string {
  return `${party.namespace}/${selectorOf(party)}`;
}

export function selectorOf({ podLabels }: Party): string {
  return Object.entries(podLabels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

/** What fails the gate but does not stop the function, on those of `shown` that give access. */
export function gateErrorsOf({ records, facts }: Access, shown: readonly GrantRecord[]): LocatedFinding[] {
  const accepted = [...new Set(shown)].filter(isAccepted);
  const names = new Set(accepted.map(({ name }) => name));
  const namesakes = records.filter(({ name }) => names.has(name)).map(({ document }) => document);
  return [
    ...accepted.flatMap(({ document, grant }) =>
      [
        ...checkDirectory(document),
        ...checkServices(grant, facts),
        ...checkReserved(document.value),
        ...checkMisplacedLimits(document.value),
      ].map((finding) => findingIn(document, finding)),
    ),
    ...checkUniqueNames(namesakes),
  ];
}
