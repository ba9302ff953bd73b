import { isDeepStrictEqual } from 'node:util';
import type { Approval } from '../api/approval.ts';
import { describeFinding } from '../api/finding.ts';
import { readGrant, withoutCrossplaneFields, type Grant } from '../api/grant.ts';
import { formatService } from '../api/service.ts';
import type { Settings } from '../api/settings.ts';
import { groupBy } from '../base/collections.ts';
import { recordAt } from '../base/value.ts';
import { summaryOf, type GrantEntry, type GrantSummary } from '../grant/entry.ts';
import { asWritten, isOutside } from '../grant/parties/party.ts';
import { findApprovals } from '../grant/rules/approvals.ts';
import { scopeKey, scopesOf } from '../network/scopes.ts';
import type { LiveGrant } from './grant.ts';

export type Drift = 'same' | 'differs' | 'not in git' | 'not in cluster';

/** A grant in an audit, from git or from a cluster. */
export interface AuditRow extends GrantSummary {
  readonly state: string;
  readonly message?: string;
  readonly delay?: string;
  readonly file?: string;
  readonly drift?: Drift;
  /** For a grant that only adds: whether its target has a default deny, or null where that cannot be seen. */
  readonly isEnforced?: boolean | null;
  /** The hosts, ranges or entity of a party outside the cluster, as git has them. */
  readonly outside?: readonly string[];
  /** Those that cover it, as git has them. */
  readonly approvals?: readonly Approval[];
  /** What git has under a live grant's name. */
  readonly committed?: GrantSummary;
}

export function committedRow(entry: GrantEntry): AuditRow {
  const { name, subject, target, grant, state, document, refusal } = entry;
  const message = refusal && describeFinding(refusal);
  const away = [target, subject].find((party) => party && isOutside(party));
  const outside = away?.hosts ?? away?.cidrs ?? (away?.entity && [away.entity]);
  const approvals = grant && findApprovals(grant);
  return { name, subject, target, grant, state, message, outside, approvals, file: document.file };
}

export function liveRow({ value, state, message, delay }: LiveGrant, settings: Settings): AuditRow {
  const parsed = readGrant(value, settings);
  return { ...summaryOf(value, parsed.ok ? parsed.value : undefined), state, message, delay };
}

/** A row for each live grant, and then one for each grant that is only in git. */
export function compareWithGit(
  live: readonly LiveGrant[],
  entries: readonly GrantEntry[],
  settings: Settings,
): AuditRow[] {
  const byName = groupBy(entries, ({ name }) => name);
  const rows = live.map((object): AuditRow => {
    const row = liveRow(object, settings);
    const inGit = byName.get(row.name);
    if (!inGit) return { ...row, drift: 'not in git' };
    const normalized = normalize(row.grant, object.value);
    const different = inGit.find(
      ({ grant, document }) => !isDeepStrictEqual(normalize(grant, document.value), normalized),
    );
    const committed = different ?? inGit[0];
    const approvals = different ? undefined : committedRow(committed).approvals;
    return {
      ...row,
      committed,
      approvals,
      file: committed.document.file,
      drift: different ? 'differs' : 'same',
    };
  });
  const liveNames = new Set(live.map(({ name }) => name));
  const missing = entries
    .filter(({ name }) => !liveNames.has(name))
    .map((entry): AuditRow => ({
      ...committedRow(entry),
      // What git would accept gives no access until it is applied.
      state: entry.state === 'Accepted' ? 'NotApplied' : entry.state,
      drift: 'not in cluster',
    }));
  return [...rows, ...missing];
}

/** Equal for two ways to write one grant. A malformed one is compared by its spec. */
function normalize(grant: Grant | undefined, document: unknown): unknown {
  if (!grant) return JSON.parse(JSON.stringify(recordAt(withoutCrossplaneFields(document), 'spec')));
  return {
    ...grant,
    isAdditive: undefined,
    subject: formatService(asWritten(grant.subject)),
    target: formatService(asWritten(grant.target)),
    ports: new Set(grant.ports),
    routes: new Set(scopesOf(grant).map(scopeKey)),
  };
}
