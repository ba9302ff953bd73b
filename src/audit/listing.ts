import { isDeepStrictEqual } from 'node:util';
import { claimOf, type Claim, type Entry } from '../access/model.ts';
import { scopeKey, scopesOf } from '../access/routes.ts';
import { describeFinding } from '../api/finding.ts';
import { readGrant, withoutCrossplaneFields, type Grant } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../document/group-by.ts';
import { compareText } from '../document/text.ts';
import { conditionOf, recordAt, textAt, valueAt } from '../document/value.ts';

export type Drift = 'same' | 'differs' | 'not in git' | 'not in cluster';

/** A grant in an audit, from git or from a cluster. */
export interface AuditRow extends Claim {
  readonly state: string;
  readonly message?: string;
  readonly file?: string;
  readonly drift?: Drift;
  /** What git has under a live grant's name. */
  readonly committed?: Claim;
}

export function committedRow({ document, refusal, ...claim }: Entry): AuditRow {
  return { ...claim, message: refusal && describeFinding(refusal), file: document.file };
}

/** The state is the function's own last word, which may rest on ceilings that are not in git. */
export function liveRow(document: unknown, settings: Settings): AuditRow {
  const parsed = readGrant(document, settings);
  const claim = claimOf(document, parsed.ok ? parsed.value : undefined, settings);
  if (textAt(document, 'metadata', 'deletionTimestamp')) return { ...claim, state: 'Deleting' };

  const accepted = conditionOf(document, 'Accepted');
  const generation = valueAt(document, 'metadata', 'generation');
  const isCurrent = (valueAt(accepted, 'observedGeneration') ?? generation) === generation;
  const state = isCurrent ? textAt(accepted, 'reason') : undefined;
  return state ? { ...claim, state, message: textAt(accepted, 'message') } : { ...claim, state: 'Pending' };
}

export function compareWithGit(
  live: readonly unknown[],
  entries: readonly Entry[],
  settings: Settings,
): AuditRow[] {
  const byName = groupBy(entries, ({ name }) => name);
  const rows = live.map((document): AuditRow => {
    const row = liveRow(document, settings);
    const namesakes = byName.get(row.name);
    if (!namesakes) return { ...row, drift: 'not in git' };
    const meaning = meaningOf(row.grant, document);
    const other = namesakes.find(
      (entry) => !isDeepStrictEqual(meaningOf(entry.grant, entry.document.value), meaning),
    );
    const committed = other ?? namesakes[0];
    return { ...row, committed, file: committed.document.file, drift: other ? 'differs' : 'same' };
  });
  const liveNames = new Set(rows.map(({ name }) => name));
  const missing = entries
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
  if (grant) return { ...grant, ports: new Set(grant.ports), routes: new Set(scopesOf(grant).map(scopeKey)) };
  return JSON.parse(JSON.stringify(recordAt(withoutCrossplaneFields(document), 'spec')));
}

/** By callee, then caller. */
export function inAuditOrder<T extends Claim>(claims: readonly T[]): T[] {
  const keyOf = ({ target, subject, name }: Claim): string =>
    [target && formatService(target), subject && formatService(subject), name].join(' ');
  return claims
    .map((claim) => ({ claim, key: keyOf(claim) }))
    .sort((left, right) => compareText(left.key, right.key))
    .map(({ claim }) => claim);
}
