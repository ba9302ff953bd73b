import { CEILING_KIND, CEILINGS_REQUIREMENT, readCeiling, type Ceiling } from '../api/ceiling.ts';
import { VERSION } from '../api/grant-schema.ts';
import type { Grant } from '../api/grant.ts';
import type { Settings } from '../api/settings.ts';
import { compareText, quote } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import type { Facts } from '../grant/facts.ts';
import { fetchParties } from './fetch-parties.ts';
import type { Lookups } from './lookups.ts';
import { describeFindings } from './response.ts';

export interface ClusterFacts extends Facts {
  /** One message for each ceiling that cannot be read. */
  readonly ceilingFaults: readonly string[];
}

export function clusterFacts(grant: Grant, lookups: Lookups, settings: Settings, now: number): ClusterFacts {
  const { apiGroup } = settings;
  // An explicit empty selector lists everything in every Crossplane version, and no selector does not.
  const found =
    lookups.given(CEILINGS_REQUIREMENT) ??
    lookups.find('servicegrant-ceilings', {
      apiVersion: `${apiGroup}/${VERSION}`,
      kind: CEILING_KIND,
      matchLabels: { labels: {} },
    });

  const ceilings: Ceiling[] = [];
  const ceilingFaults: string[] = [];
  for (const document of found ?? []) {
    const parsed = readCeiling(document, apiGroup);
    if (parsed.ok) ceilings.push(parsed.value);
    else
      ceilingFaults.push(
        `ceiling ${quote(textAt(document, 'metadata', 'name') ?? '')} cannot be read: ${describeFindings(parsed.findings)}`,
      );
  }

  return {
    settings,
    now,
    // Crossplane's order is not fixed, and the first refusal names the condition.
    ceilings: ceilings.sort((left, right) => compareText(left.name, right.name)),
    ceilingFaults: ceilingFaults.sort(),
    ceilingsComplete: found !== undefined && ceilingFaults.length === 0,
    ...fetchParties(grant, lookups, settings),
  };
}
