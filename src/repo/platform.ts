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
import { readEnvironments } from './environment-files.ts';
import type { Repository } from './files/repository.ts';
import { readKind } from './kinds.ts';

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

/** Faulty settings without the faulty fields. Falling back to the defaults would report faults in other files. */
function withoutFaultyFields(files: readonly SourceFile[]): Settings {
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
  const written = own.settings ?? withoutFaultyFields(repository.settings);
  const given = binding ?? written;
  const ceilings = readKind(repository.ceilings, CEILING_KIND, 'ceilings/', (document) =>
    readCeiling(document, given.apiGroup),
  );
  const environments = readEnvironments(repository.environments, given);
  // An unreadable environment is still one: it must not switch the checks off.
  const settings =
    environments.items.length + environments.faults.length > 0 ? withEnvironments(given) : given;
  const catalog = readCatalog(settings.catalog ? catalogFiles : [], settings);
  const unreadable = settings.catalog ? [...catalog.unreadable, ...environments.unreadable] : [];
  const idleEntries = written.catalog ? [] : findIdleEntries(catalogFiles);
  return {
    settings,
    catalog: catalog.items,
    ceilings: ceilings.items,
    environments: environments.items,
    parties: new Parties(settings, { environments: environments.items, catalog: catalog.items, unreadable }),
    blockers: [...own.faults, ...ceilings.faults],
    partyFaults: [...environments.faults, ...catalog.faults, ...idleEntries],
  };
}

export function factsOf(platform: Platform, now: number): Facts {
  const { settings, ceilings, blockers, parties } = platform;
  return { settings, now, ceilings, ceilingsComplete: blockers.length === 0, parties };
}
