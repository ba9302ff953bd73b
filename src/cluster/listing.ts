import { isDeepStrictEqual } from 'node:util';
import { describeFinding } from '../api/finding.ts';
import { readGrant, withoutCrossplaneFields, type Grant } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../base/collections.ts';
import { recordAt } from '../base/value.ts';
import { summaryOf, type GrantEntry, type GrantSummary } from '../grant/entry.ts';
import { scopeKey, scopesOf } from '../network/scopes.ts';
import { liveState } from './live-state.ts';

export type Drift = 'same' | 'differs' | 'not in git' | 'not in cluster';

/** A grant in an audit, from git or from a cluster. */
export interface AuditRow extends GrantSummary {
  readonly state: string;
  readonly message?: string;
  readonly file?: string;
  readonly drift?: Drift;
  /** What git has under a live grant's name. */
  readonly committed?: GrantSummary;
}

export function committedRow({
  name,
  subject,
  target,
  grant,
  state,
  document,
  refusal,
}: GrantEntry): AuditRow {
  return {
    name,
    subject,
    target,
    grant,
    state,
    message: refusal && describeFinding(refusal),
    file: document.file,
  };
}

export function liveRow(document: unknown, settings: Settings): AuditRow {
  const parsed = readGrant(document, settings);
  const summary = summaryOf(document, parsed.ok ? parsed.value : undefined);
  return { ...summary, ...liveState(document) };
}

export function compareWithGit(
  live: readonly unknown[],
  records: readonly GrantEntry[],
  settings: Settings,
): AuditRow[] {
  const byName = groupBy(records, ({ name }) => name);
  const rows = live.map((document): AuditRow => {
    const row = liveRow(document, settings);
    const namesakes = byName.get(row.name);
    if (!namesakes) return { ...row, drift: 'not in git' };
    const meaning = meaningOf(row.grant, document);
    const other = namesakes.find(
      (record) => !isDeepStrictEqual(meaningOf(record.grant, record.document.value), meaning),
    );
    const committed = other ?? namesakes[0];
    return { ...row, committed, file: committed.document.file, drift: other ? 'differs' : 'same' };
  });
  const liveNames = new Set(rows.map(({ name }) => name));
  const missing = records
    .filter(({ name }) => !liveNames.has(name))
    .map(committedRow)
    // What git would accept gives no access until it is applied.
    .map((row): AuditRow => ({
      ...row,
      state: row.state === 'Accepted' ? 'NotApplied' : row.state,
      drift: 'not in cluster',
    }));
  return [...rows, ...missing];
}

/** The same for two spellings of one grant. A malformed one has only its text. */
function meaningOf(grant: Grant | undefined, document: unknown): unknown {
  if (grant) {
    const parties = { subject: formatService(grant.subject), target: formatService(grant.target) };
    return {
      ...grant,
      ...parties,
      ports: new Set(grant.ports),
      routes: new Set(scopesOf(grant).map(scopeKey)),
    };
  }
  return JSON.parse(JSON.stringify(recordAt(withoutCrossplaneFields(document), 'spec')));
}
