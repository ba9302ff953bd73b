import type { Finding, LocatedFinding } from '../api/finding.ts';
import { ROLES, type Grant, type Role } from '../api/grant.ts';
import type { Reason } from '../api/reasons.ts';
import { formatService, parseService, SERVICE_KEYS, type Service } from '../api/service.ts';
import type { SourceFile } from '../base/source.ts';
import { compareText } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import type { AcceptedGrant } from '../grant/evaluate.ts';
import type { Facts } from '../grant/facts.ts';
import { judgeFiles, type JudgedGrant } from './judge.ts';
import { reviewGrant } from './review/grant.ts';
import { checkUniqueNames } from './review/placement.ts';

/** What a document asks for. A malformed one has no `grant`, but may still name its parties. */
export interface GrantSummary {
  readonly name: string;
  readonly subject?: Service;
  readonly target?: Service;
  readonly grant?: Grant;
}

/** A committed grant, and what the function would make of it. */
export interface GrantRecord extends GrantSummary, JudgedGrant {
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
  return { facts, strays, records: grants.map(toRecord) };
}

export function summaryOf(document: unknown, grant: Grant | undefined): GrantSummary {
  if (grant) return { name: grant.name, subject: grant.subject, target: grant.target, grant };
  const partyAt = (role: Role): Service | undefined =>
    parseService(SERVICE_KEYS.map((key) => textAt(document, 'spec', role, key)).join('/'));
  const name = textAt(document, 'metadata', 'name') ?? '';
  return { name, subject: partyAt('subject'), target: partyAt('target') };
}

function toRecord({ document, verdict }: JudgedGrant): GrantRecord {
  const refusal = verdict.outcome === 'refused' ? verdict.findings[0] : undefined;
  const state = verdict.outcome === 'accepted' ? 'Accepted' : (refusal?.reason ?? 'Undecided');
  return { ...summaryOf(document.value, verdict.grant), document, verdict, state, refusal };
}

export function isAccepted(record: GrantRecord): record is AcceptedRecord {
  return record.state === 'Accepted';
}

export function hasParties<T extends GrantSummary>(summary: T): summary is T & Record<Role, Service> {
  return ROLES.every((role) => summary[role] !== undefined);
}

/** What fails the gate but does not stop the function, on those of `shown` that give access. */
export function gateErrorsOf({ records, facts }: Access, shown: readonly GrantRecord[]): LocatedFinding[] {
  const accepted = [...new Set(shown)].filter(isAccepted);
  const names = new Set(accepted.map(({ name }) => name));
  const namesakes = records.filter(({ name }) => names.has(name)).map(({ document }) => document);
  return [
    ...accepted
      .flatMap((record) => reviewGrant(record, facts))
      .filter(({ severity }) => severity === 'error'),
    ...checkUniqueNames(namesakes),
  ];
}

/** By callee, then caller. */
export function inAuditOrder<T extends GrantSummary>(summaries: readonly T[]): T[] {
  const keyOf = ({ target, subject, name }: GrantSummary): string =>
    [target && formatService(target), subject && formatService(subject), name].join(' ');
  return summaries
    .map((summary) => ({ summary, key: keyOf(summary) }))
    .sort((left, right) => compareText(left.key, right.key))
    .map(({ summary }) => summary);
}
