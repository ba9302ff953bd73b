import type { Ceiling } from '../api/ceiling.ts';
import type { Role } from '../api/grant.ts';
import type { Settings } from '../api/settings.ts';
import { Parties } from './parties/parties.ts';

/** Everything outside a grant that its verdict depends on. */
export interface Facts {
  readonly settings: Settings;
  /** Milliseconds since the epoch. */
  readonly now: number;
  readonly ceilings: readonly Ceiling[];
  /** False while a ceiling is unfetched or unreadable: the others can refuse a grant, but not accept it. */
  readonly ceilingsComplete: boolean;
  readonly parties: Parties;
  /** The roles whose records have not been fetched yet, which is not the same as having none. */
  readonly awaited?: readonly Role[];
}

/** No ceilings, catalog or environments: the verdict depends on the grant and the clock alone. */
export function standaloneFacts(settings: Settings, now: number): Facts {
  const plain = { ...settings, environments: undefined, catalog: false };
  return { settings: plain, now, ceilings: [], ceilingsComplete: true, parties: new Parties(plain) };
}
