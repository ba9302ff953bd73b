import type { CatalogEntry } from '../api/catalog.ts';
import { CEILING_KIND, readCeiling, type Ceiling } from '../api/ceiling.ts';
import type { Environment } from '../api/environment.ts';
import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { DEFAULT_SETTINGS, readSettings, withEnvironments, type Settings } from '../api/settings.ts';
import { invalid } from '../base/schema/validate.ts';
import { documentsOf, type Sourced, type SourceFile } from '../base/source.ts';
import { recordAt } from '../base/value.ts';
import type { Facts } from '../grant/facts.ts';
import { Parties } from '../grant/parties/parties.ts';
import { findIdleEntries, readCatalog } from './catalog-files.ts';
import { readEnvironments, unreadableEnvironments } from './environment-files.ts';
import { checkKind } from './kinds.ts';
import type { Repository } from './repository.ts';

/** The platform's side of a repository: all that its grants are judged against. */
export interface Platform {
  readonly settings: Settings;
  readonly ceilings: readonly Sourced<Ceiling>[];
  readonly environments: readonly Sourced<Environment>[];
  readonly catalog: readonly Sourced<CatalogEntry>[];
  readonly parties: Parties;
  /** Faults in the settings and ceilings. While there are any, no grant can be accepted. */
  readonly blockers: readonly LocatedFinding[];
  /** Faults in the catalog and the environments. Each refuses only the grants of its own party. */
  readonly partyFaults: readonly LocatedFinding[];
}

/** `settings` is absent when the repository has none, or they cannot be read. */
export function readSettingsFiles(files: readonly SourceFile[]): {
  settings?: Settings;
  faults: LocatedFinding[];
} {
  const [document, ...surplus] = documentsOf(files);
  const faults = [
    ...faultsOf(files),
    ...surplus.map((extra) =>
      findingIn(extra, invalid([], 'is a second settings document: merge it into the first')),
    ),
  ];
  if (!document) return { faults };
  const parsed = readSettings(document.value);
  if (!parsed.ok)
    return { faults: [...faults, ...parsed.findings.map((finding) => findingIn(document, finding))] };
  return { settings: faults.length === 0 ? parsed.value : undefined, faults };
}

/** Nothing is accepted while the settings have a fault. Their other fields stand, or each would seem at fault too. */
function usablePartOf(files: readonly SourceFile[]): Settings {
  const written = recordAt(documentsOf(files)[0]?.value);
  const whole = readSettings(written);
  const faulty = whole.ok ? [] : whole.findings.map(({ path }) => path[0]);
  const rest = readSettings(
    Object.fromEntries(Object.entries(written).filter(([key]) => !faulty.includes(key))),
  );
  return rest.ok ? rest.value : DEFAULT_SETTINGS;
}

/** `binding` replaces the repository's own settings, which are still validated. */
export function readPlatform(repository: Repository, binding?: Settings): Platform {
  const { catalog: catalogFiles = [] } = repository;
  const own = readSettingsFiles(repository.settings);
  const written = own.settings ?? usablePartOf(repository.settings);
  const given = binding ?? written;
  const { ceilings, faults: ceilingFaults } = readCeilings(repository.ceilings, given);
  const { environments, faults: environmentFaults } = readEnvironments(repository.environments, given);
  // An unreadable environment is still one: it must not switch the checks off.
  const settings = environments.length + environmentFaults.length > 0 ? withEnvironments(given) : given;
  const {
    catalog,
    unreadable,
    faults: catalogFaults,
  } = readCatalog(settings.catalog ? catalogFiles : [], settings);
  const isOff = !written.catalog;
  const records = {
    environments,
    catalog,
    unreadable: [...unreadable, ...unreadableEnvironments(repository.environments, environments, settings)],
  };
  return {
    settings,
    catalog,
    ceilings,
    environments,
    parties: new Parties(settings, records),
    blockers: [...own.faults, ...ceilingFaults],
    partyFaults: [...environmentFaults, ...catalogFaults, ...(isOff ? findIdleEntries(catalogFiles) : [])],
  };
}

export function factsOf(platform: Platform, now: number): Facts {
  return {
    settings: platform.settings,
    now,
    ceilings: platform.ceilings,
    ceilingsComplete: platform.blockers.length === 0,
    parties: platform.parties,
  };
}

function readCeilings(files: readonly SourceFile[], { apiGroup }: Settings) {
  const ceilings: Sourced<Ceiling>[] = [];
  const faults = faultsOf(files);
  for (const document of documentsOf(files)) {
    const stray = checkKind(document.value, CEILING_KIND, 'ceilings/');
    const parsed = stray
      ? ({ ok: false, findings: [stray] } as const)
      : readCeiling(document.value, apiGroup);
    if (parsed.ok) ceilings.push({ ...parsed.value, document });
    else faults.push(...parsed.findings.map((finding) => findingIn(document, finding)));
  }
  return { ceilings, faults };
}
