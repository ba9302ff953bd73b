import { CEILING_KIND, readCeiling, type Ceiling } from '../api/ceiling.ts';
import { readEnvironment, type Environment } from '../api/environment.ts';
import { VERSION } from '../api/grant-schema.ts';
import { ROLES, type Grant, type Role } from '../api/grant.ts';
import type { Service } from '../api/service.ts';
import type { EnvironmentSettings, Settings } from '../api/settings.ts';
import { compareText, quote } from '../document/text.ts';
import { textAt } from '../document/value.ts';
import { environmentNames } from '../parties/naming.ts';
import { Parties } from '../parties/parties.ts';
import type { Facts } from '../rules/facts.ts';
import type { Lookups } from './lookups.ts';
import { describeFindings } from './response.ts';

export interface ClusterFacts extends Facts {
  /** One message for each ceiling that cannot be read. */
  readonly ceilingFaults: readonly string[];
}

export function clusterFacts(grant: Grant, lookups: Lookups, settings: Settings, now: number): ClusterFacts {
  const { apiGroup, environments } = settings;
  // An explicit empty selector lists everything in every Crossplane version, and no selector does not.
  const found = lookups.find('servicegrant-ceilings', {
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

  const fetched = ROLES.map((role) =>
    environments ? findEnvironments(lookups, grant[role], role, environments) : [],
  );
  return {
    settings,
    now,
    // Crossplane's order is not fixed, and the first refusal names the condition.
    ceilings: ceilings.sort((left, right) => compareText(left.name, right.name)),
    ceilingFaults: ceilingFaults.sort(),
    ceilingsComplete: found !== undefined && ceilingFaults.length === 0,
    parties: new Parties(settings, { environments: fetched.flatMap((each) => each ?? []) }),
    awaited: ROLES.filter((_, index) => !fetched[index]),
  };
}

function findEnvironments(
  lookups: Lookups,
  party: Service,
  role: Role,
  settings: EnvironmentSettings,
): Environment[] | undefined {
  const { apiVersion, kind } = settings;
  const answers = environmentNames(party, settings).map((matchName, index) =>
    lookups.find(`servicegrant-${role}-environment${index > 0 ? '-unshortened' : ''}`, {
      apiVersion,
      kind,
      matchName,
    }),
  );
  if (answers.includes(undefined)) return undefined;
  return answers.flat().flatMap((document) => readEnvironment(document).environment ?? []);
}
