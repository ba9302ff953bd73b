import { CATALOG_KIND } from '../api/catalog.ts';
import { CEILING_KIND } from '../api/ceiling.ts';
import { isEnvironmentKind, readEnvironment, type Environment } from '../api/environment.ts';
import { faultsOf, findingIn, type Finding, type LocatedFinding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { ENVIRONMENT_KEYS, environmentIdOf } from '../api/service.ts';
import { withEnvironments, type EnvironmentSettings, type Settings } from '../api/settings.ts';
import { invalid } from '../base/schema/validate.ts';
import { documentsOf, type Sourced, type SourceFile } from '../base/source.ts';
import { printable, quote, resembles } from '../base/text.ts';
import { recordAt, textAt, valueAt } from '../base/value.ts';
import { unreadableEnvironment, type UnreadableOwner } from '../grant/parties/records.ts';
import { isRegulated } from '../grant/rules/ownership.ts';

const HOMES = new Map([
  [GRANT_KIND, 'grants/<target team>/'],
  [CEILING_KIND, 'ceilings/'],
  [CATALOG_KIND, 'catalog/'],
]);

export function readEnvironments(
  files: readonly SourceFile[],
  settings: Settings,
): { environments: Sourced<Environment>[]; faults: LocatedFinding[] } {
  const expected = withEnvironments(settings).environments;
  const environments: Sourced<Environment>[] = [];
  const faults = faultsOf(files);
  const documents = documentsOf(files);
  const isKindInUse = documents.some(({ value }) => isEnvironmentKind(value, expected));
  for (const document of documents) {
    const { environment, findings } = isEnvironmentKind(document.value, expected)
      ? readDocument(document.value, expected)
      : { environment: undefined, findings: checkNeighbour(document.value, expected, isKindInUse) };
    if (environment) environments.push({ ...environment, document });
    faults.push(...findings.map((finding) => findingIn(document, finding)));
  }
  return { environments, faults };
}

function readDocument(document: unknown, expected: EnvironmentSettings): ReturnType<typeof readEnvironment> {
  const strayTiers = findStrayTiers(document, expected);
  return strayTiers.length > 0 ? { findings: strayTiers } : readEnvironment(document);
}

/** The platform may keep anything else here, but not what the gate would then pass over. */
function checkNeighbour(
  document: unknown,
  { apiVersion, kind }: EnvironmentSettings,
  isKindInUse: boolean,
): Finding[] {
  const ownKind = textAt(document, 'kind') ?? '';
  const home = HOMES.get(ownKind);
  if (home !== undefined) {
    const message = `a ${ownKind} is not checked in environments/: move it to ${home}`;
    return [{ reason: 'UnexpectedFile', path: ['kind'], message }];
  }
  if (ENVIRONMENT_KEYS.some((key) => valueAt(document, 'spec', key) === undefined)) return [];
  // With no environment at all, the settings may name the wrong kind, which would switch their checks off.
  if (isKindInUse && ownKind !== '' && !resembles(ownKind, kind)) return [];
  const message = `looks like an environment, but is not a ${apiVersion} ${kind}: correct it, or set environments.apiVersion and environments.kind in the settings`;
  return [invalid(['kind'], message)];
}

/** Unknown fields are the platform's, but ignoring `teir: pci` would take a regulated environment for standard. */
function findStrayTiers(document: unknown, settings: EnvironmentSettings): Finding[] {
  if (textAt(document, 'spec', 'tier') !== undefined) return [];
  return [['spec'], []].flatMap((parent) =>
    Object.entries(recordAt(document, ...parent)).flatMap(([key, value]) =>
      typeof value === 'string' && isRegulated(value, settings) && resembles(key, 'tier')
        ? [
            invalid(
              [...parent, key],
              `${quote(value)} is a regulated tier, but is not read here: write it as spec.tier`,
            ),
          ]
        : [],
    ),
  );
}

/** The environments that `read` lacks. One of them could be regulated, whatever its party's entry says. */
export function unreadableEnvironments(
  files: readonly SourceFile[],
  read: readonly Sourced<Environment>[],
  { catalog, environments }: Settings,
): UnreadableOwner[] {
  if (!catalog || !environments) return [];
  const readable = new Set(read.map(({ document }) => document));
  const documents = documentsOf(files).filter(
    (each) => !readable.has(each) && isEnvironmentKind(each.value, environments),
  );
  return [
    ...documents.map(({ value, file }) => ({ ...unreadableEnvironment(value), name: printable(file) })),
    ...files
      .filter((file) => file.faults.length > 0 && file.documents.length === 0)
      .map(({ path }) => {
        const parts = path
          .replace(/\.[^./]*$/, '')
          .split('/')
          .slice(1);
        return { id: environmentIdOf((key) => parts[ENVIRONMENT_KEYS.indexOf(key)]), name: printable(path) };
      }),
  ];
}
