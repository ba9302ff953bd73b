import type { Finding } from '../api/finding.ts';
import { ROLES, type Grant, type Role } from '../api/grant.ts';
import type { Reason } from '../api/reasons.ts';
import { formatService, parseService, SERVICE_KEYS, type Service } from '../api/service.ts';
import type { SourceDocument } from '../base/source.ts';
import { compareText, printable } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import { evaluate, type AcceptedGrant, type Verdict } from './evaluate.ts';
import type { Facts } from './facts.ts';
import { asWritten, type Party, type PlacedGrant } from './parties/party.ts';

/** What a document asks for. A malformed one has no `grant`, but may still name its parties. */
export interface GrantSummary {
  readonly name: string;
  readonly subject?: Service;
  readonly target?: Service;
  readonly grant?: PlacedGrant;
}

/** A grant from git or a cluster, and what the function would make of it. */
export interface GrantEntry extends GrantSummary {
  readonly subject?: Party;
  readonly target?: Party;
  readonly document: SourceDocument;
  readonly verdict: Verdict;
  readonly state: 'Accepted' | 'Undecided' | Reason;
  /** The first finding that refuses it. */
  readonly refusal?: Finding;
}

export interface AcceptedEntry extends GrantEntry {
  readonly subject: Party;
  readonly target: Party;
  readonly grant: AcceptedGrant;
}

export function toEntry(document: SourceDocument, facts: Facts): GrantEntry {
  const verdict = evaluate(document.value, facts);
  if (verdict.outcome === 'accepted') {
    const { grant } = verdict;
    const { name, subject, target } = grant;
    return { name, subject, target, grant, document, verdict, state: 'Accepted' };
  }
  const summary = summaryOf(document.value, verdict.grant);
  const [subject, target] = [summary.subject, summary.target].map(
    (service) => service && facts.parties.place(asWritten(service)),
  );
  const refusal = verdict.outcome === 'refused' ? verdict.findings[0] : undefined;
  return { ...summary, subject, target, document, verdict, state: refusal?.reason ?? 'Undecided', refusal };
}

export function summaryOf(document: unknown, grant: Grant | undefined): GrantSummary {
  if (grant) return { name: grant.name, subject: grant.subject, target: grant.target, grant };
  const partyAt = (role: Role): Service | undefined =>
    parseService(SERVICE_KEYS.map((key) => textAt(document, 'spec', role, key)).join('/'));
  const name = textAt(document, 'metadata', 'name') ?? '';
  return { name, subject: partyAt('subject'), target: partyAt('target') };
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

export function isAccepted(entry: GrantEntry): entry is AcceptedEntry {
  return entry.state === 'Accepted';
}

export function hasParties<T extends Pick<GrantSummary, Role>>(
  summary: T,
): summary is T & Required<Pick<T, Role>> {
  return ROLES.every((role) => summary[role] !== undefined);
}

export function nameAndFile({ name, document }: GrantEntry, display = (file: string) => file): string {
  return printable(`${name} (${display(document.file)})`);
}
