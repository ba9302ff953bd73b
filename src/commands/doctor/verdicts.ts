import { readCeiling } from '../../api/ceiling.ts';
import { ROLES } from '../../api/grant.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { isTerminating } from '../../cluster/generated.ts';
import type { ListResult } from '../../cluster/reading.ts';
import { evaluate, type Verdict } from '../../grant/evaluate.ts';
import type { Facts } from '../../grant/facts.ts';
import { readParties } from '../../grant/parties/read.ts';
import { toResources, type ComposedObject } from '../../grant/resources.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** A live grant, and what the function should make of it. Its own status may be out of date. */
export interface LiveGrant {
  readonly object: unknown;
  /** Absent when the settings are not known. */
  readonly verdict?: Verdict;
  /** What it should have given. Absent when that is not known. */
  readonly gives?: readonly ComposedObject[];
}

/** The facts that the function would get from this cluster. */
export function liveFacts(snapshot: ClusterSnapshot, now: number): Facts {
  const { settings = DEFAULT_SETTINGS, ceilings, entries, environments } = snapshot;
  const parsed = ceilings.items.map((ceiling) => readCeiling(ceiling, settings.apiGroup));
  const isKnown = (isUsed: unknown, { isServed }: ListResult) => !isUsed || isServed === true;
  const hasParties = isKnown(settings.catalog, entries) && isKnown(settings.environments, environments);
  return {
    settings,
    now,
    ceilings: parsed.flatMap((each) => (each.ok ? [each.value] : [])),
    ceilingsComplete: ceilings.isServed === true && parsed.every(({ ok }) => ok),
    parties: readParties(settings.catalog ? entries.items : [], environments.items, settings),
    awaited: hasParties ? [] : ROLES,
  };
}

export function judgeLive({ grants, settings }: ClusterSnapshot, facts: Facts): LiveGrant[] {
  return grants.items.map((object) => {
    const verdict = settings && evaluate(object, facts);
    if (isTerminating(object) || verdict?.outcome === 'refused') return { object, verdict, gives: [] };
    if (verdict?.outcome !== 'accepted') return { object, verdict };
    return { object, verdict, gives: toResources(verdict.grant, facts.settings).map((each) => each.object) };
  });
}
