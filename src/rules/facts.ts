import type { Ceiling } from '../api/ceiling.ts';
import type { Environment } from '../api/environment.ts';
import type { Party, Role } from '../api/grant.ts';
import type { Settings } from '../api/settings.ts';

/** Everything outside a grant that its verdict depends on. */
export interface Facts {
  readonly settings: Settings;
  /** Milliseconds since the epoch. */
  readonly now: number;
  readonly ceilings: readonly Ceiling[];
  /** False while a ceiling is unfetched or unreadable: the others can refuse a grant, but not accept it. */
  readonly ceilingsComplete: boolean;
  /**
   * The environments that claim a party's name or namespace, or undefined while that is not known.
   * Asked only where `settings.environments` is set.
   */
  readonly environmentsOf: (party: Party, role: Role) => readonly Environment[] | undefined;
}

/** No ceilings and no environments: the verdict depends on the grant and the clock alone. */
export function standaloneFacts(settings: Settings, now: number): Facts {
  return {
    settings: { ...settings, environments: undefined },
    now,
    ceilings: [],
    ceilingsComplete: true,
    environmentsOf: () => undefined,
  };
}
