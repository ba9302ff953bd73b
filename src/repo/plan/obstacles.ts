import { describeFinding, type Finding } from '../../api/finding.ts';
import { ROLES, type Grant, type Role } from '../../api/grant.ts';
import { count } from '../../base/text.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { appliesTo } from '../../grant/rules/ceilings.ts';

/** Why a command left one grant alone. */
export interface Skipped {
  readonly record: GrantEntry;
  readonly why: string;
  /** False where there was nothing to do. */
  readonly isFailure: boolean;
}

/** A refusal of a renewed or copied grant. Where `--expires` would mend it, it says with what. */
export function explainObstacle(
  { reason, message }: Pick<Finding, 'reason' | 'message'>,
  grant: Pick<Grant, Role>,
  { ceilings }: Facts,
): string {
  if (reason !== 'LifetimeExceeded' && reason !== 'Expired') return `${reason}: ${message}`;
  const [strictest] = ceilings
    .filter((ceiling) => ROLES.some((role) => appliesTo(ceiling, grant[role])))
    .flatMap(({ name, maxLifetimeDays: days }) => (days === undefined ? [] : [{ name, days }]))
    .sort((left, right) => left.days - right.days);
  if (!strictest) return `${reason}: its expiry has passed: give a new one, as in --expires 90d`;
  const { name, days } = strictest;
  return `${reason}: it needs an expiry in the next ${count(days, 'day')}, under ceiling ${name}: write --expires ${days}d, or less`;
}

/** A grant that cannot be read, or whose name another has too, is not for a command to guess at. */
export function explainUneditable(record: GrantEntry, namesakes: readonly GrantEntry[]): string | undefined {
  const other = namesakes.find((each) => each !== record);
  if (other) return `DuplicateName: ${other.document.file} has a grant of this name too: rename one`;
  return !record.grant && record.refusal ? `${record.state}: ${describeFinding(record.refusal)}` : undefined;
}
