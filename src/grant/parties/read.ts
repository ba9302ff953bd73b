import { readCatalogEntry, type CatalogEntry } from '../../api/catalog.ts';
import { readEnvironment, type Environment } from '../../api/environment.ts';
import type { Settings } from '../../api/settings.ts';
import { uniqueBy } from '../../base/collections.ts';
import { textAt } from '../../base/value.ts';
import { Parties } from './parties.ts';
import { unreadableEntry, unreadableEnvironment, type UnreadableOwner } from './records.ts';

/** Two lookups can find the same object, which must not pass for two. */
function distinct(documents: readonly unknown[]): unknown[] {
  return uniqueBy(documents, (each) => textAt(each, 'metadata', 'name') ?? each);
}

/** The parties of a live cluster, from its stored objects. */
export function readParties(
  entryDocuments: readonly unknown[],
  environmentDocuments: readonly unknown[],
  settings: Settings,
): Parties {
  const entries: CatalogEntry[] = [];
  const environments: Environment[] = [];
  const unreadable: UnreadableOwner[] = [];
  for (const document of distinct(entryDocuments)) {
    const parsed = readCatalogEntry(document, settings.apiGroup);
    // An entry that only a finalizer keeps has been deleted, and must not pass its party on to an environment.
    if (parsed.ok && textAt(document, 'metadata', 'deletionTimestamp') === undefined)
      entries.push(parsed.value);
    else unreadable.push(unreadableEntry(document));
  }
  for (const document of distinct(environmentDocuments)) {
    const { environment } = readEnvironment(document);
    if (environment) environments.push(environment);
    else unreadable.push(unreadableEnvironment(document));
  }
  return new Parties(settings, { catalog: entries, environments, unreadable });
}
