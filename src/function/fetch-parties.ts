import { CATALOG_KIND, formerLabel, labelledOwner, ownerLabel } from '../api/catalog.ts';
import { readEnvironment } from '../api/environment.ts';
import { VERSION } from '../api/grant-schema.ts';
import { ROLES, type Grant, type Role } from '../api/grant.ts';
import { ENVIRONMENT_KEYS, sameEnvironment, type EnvironmentId } from '../api/service.ts';
import type { EnvironmentSettings, Settings } from '../api/settings.ts';
import type { Facts } from '../grant/facts.ts';
import {
  environmentNames,
  fillTemplate,
  isWhole,
  looksShortened,
  namespaceOf,
  readingsOf,
} from '../grant/parties/naming.ts';
import { readParties } from '../grant/parties/read.ts';
import { unreadableEnvironment } from '../grant/parties/records.ts';
import type { Lookups } from './lookups.ts';

/** Past this many names, one list is cheaper than a lookup for each. */
const MAX_NAMES = 16;

/** Asks in one pass for the records that bear on a grant's two parties, and for no others where a name can find them. */
export function fetchParties(
  grant: Grant,
  lookups: Lookups,
  settings: Settings,
): Pick<Facts, 'parties' | 'awaited'> {
  const fetched = ROLES.map((role) => {
    const id = grant[role];
    const own = fetchEntries(id, role, lookups, settings);
    const environments = fetchEnvironments(id, role, lookups, settings);
    const isMiss = settings.catalog && own && environments && !isOnRecord(id, own, environments);
    const former = isMiss
      ? lookups.find(`servicegrant-${role}-former`, byLabels(id, formerLabel, settings))
      : [];
    return { role, entries: allOf([own, former]), environments };
  });
  const answered = fetched.filter(({ entries, environments }) => entries && environments);
  return {
    parties: readParties(
      answered.flatMap(({ entries = [] }) => entries),
      answered.flatMap(({ environments = [] }) => environments),
      settings,
    ),
    awaited: fetched.filter((each) => !answered.includes(each)).map(({ role }) => role),
  };
}

/** A party's own entries, and the entry of the namespace that its environment would give it. */
export function fetchEntries(
  id: EnvironmentId,
  role: string,
  lookups: Lookups,
  settings: Settings,
): unknown[] | undefined {
  if (!settings.catalog) return [];
  return allOf([
    lookups.find(`servicegrant-${role}-entries`, byLabels(id, ownerLabel, settings)),
    settings.environments
      ? lookups.find(`servicegrant-${role}-namespace`, {
          ...entryType(settings),
          matchName: namespaceOf(id, settings),
        })
      : [],
  ]);
}

function entryType({ apiGroup }: Settings) {
  return { apiVersion: `${apiGroup}/${VERSION}`, kind: CATALOG_KIND };
}

function byLabels(id: EnvironmentId, label: typeof ownerLabel, settings: Settings) {
  const labels = Object.fromEntries(ENVIRONMENT_KEYS.map((key) => [label(key), id[key]]));
  return { ...entryType(settings), matchLabels: { labels } };
}

function isOnRecord(
  id: EnvironmentId,
  entries: readonly unknown[],
  environments: readonly unknown[],
): boolean {
  const isOwn = (other?: EnvironmentId): boolean => other !== undefined && sameEnvironment(other, id);
  return (
    entries.some((entry) => isOwn(labelledOwner(entry))) ||
    environments.some(
      (each) => isOwn(unreadableEnvironment(each).id) && !readEnvironment(each).environment?.isCustomers,
    )
  );
}

function fetchEnvironments(
  id: EnvironmentId,
  role: Role,
  lookups: Lookups,
  settings: Settings,
): unknown[] | undefined {
  const { environments } = settings;
  if (!environments) return [];
  const type = { apiVersion: environments.apiVersion, kind: environments.kind };
  const names = namesInNamespace(id, { ...settings, environments });
  if (!names) return lookups.find('servicegrant-environments', { ...type, matchLabels: { labels: {} } });
  return allOf(
    names.map((matchName, index) =>
      lookups.find(`servicegrant-${role}-environment${index > 0 ? `-${index + 1}` : ''}`, {
        ...type,
        matchName,
      }),
    ),
  );
}

/**
 * The names of all the environments that could be in a party's namespace, its own first. Undefined where
 * no name can find them: the template shares namespaces, or an entry that is not fetched yet gives the namespace.
 */
function namesInNamespace(
  id: EnvironmentId,
  settings: Settings & { environments: EnvironmentSettings },
): string[] | undefined {
  const { catalog, namespace, environments } = settings;
  if (catalog) return undefined;
  const spellings = new Set([fillTemplate(namespace, id), namespaceOf(id, settings)]);
  // No name leads from a hash back to the environment whose long namespace it shortens.
  if (spellings.size === 1 && looksShortened(namespaceOf(id, settings))) return undefined;
  const readings = [...spellings].flatMap((spelling) => readingsOf(namespace, spelling));
  if (!readings.every(isWhole)) return undefined;
  const names = new Set([id, ...readings].flatMap((each) => environmentNames(each, environments)));
  return names.size <= MAX_NAMES ? [...names] : undefined;
}

function allOf(answers: readonly (unknown[] | undefined)[]): unknown[] | undefined {
  return answers.includes(undefined) ? undefined : answers.flat();
}
