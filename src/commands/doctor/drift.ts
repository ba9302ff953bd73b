import { isDeepStrictEqual } from 'node:util';
import { readCatalogEntry } from '../../api/catalog.ts';
import { CEILING_KIND, readCeiling } from '../../api/ceiling.ts';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import type { Parsed } from '../../base/schema/validate.ts';
import type { SourceDocument } from '../../base/source.ts';
import { compareWithGit, type Drift } from '../../cluster/drift.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { formatId, objectNameOf, type LiveObject, type ObjectName } from '../../cluster/object.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Platform } from '../../repo/platform.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { diagnosis, ifRead, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';

const SYNC = "read GitOps' sync status, and sync";

export function checkDrift(
  { grants, ceilings, entries: catalogEntries }: ClusterSnapshot,
  { platform, entries }: Workspace,
): Diagnosis[] {
  const { apiGroup, catalog } = platform.settings;
  const committedCeilings = new Set(platform.ceilings.map(({ name }) => name));
  const notStops = ceilings.items.filter(({ stop, name }) => !stop || committedCeilings.has(name));
  return [
    ...ifRead('drift of the grants is', [grants], () => grantDrift(grants.items, entries, platform)),
    ...ifRead('drift of the ceilings is', [ceilings], () =>
      driftOf(notStops, platform.ceilings, (document) => readCeiling(document, apiGroup)),
    ),
    ...ifRead('drift of the catalog is', catalog ? [catalogEntries] : [], () =>
      driftOf(catalog ? catalogEntries.items : [], platform.catalog, (document) =>
        readCatalogEntry(document, apiGroup),
      ),
    ),
  ];
}

function grantDrift(
  live: readonly LiveGrant[],
  entries: readonly GrantEntry[],
  { settings }: Platform,
): Diagnosis[] {
  const documents = new Map(entries.map(({ name, document }) => [name, document]));
  return compareWithGit(live, entries, settings).flatMap(({ name, state, drift = 'same' }) => {
    // What git refuses gives no access, whether admission keeps it out or the sweep has deleted it.
    if (drift === 'not in cluster' && state !== 'NotApplied') return [];
    return describeDrift({ kind: GRANT_KIND, name }, drift, documents.get(name));
  });
}

function driftOf(
  live: readonly LiveObject[],
  committed: readonly { readonly document: SourceDocument }[],
  read: (document: unknown) => Parsed<unknown>,
): Diagnosis[] {
  const liveByName = new Map(live.map((object) => [object.name, object]));
  const inGit = new Set(committed.map(({ document }) => objectNameOf(document.value).name));
  return [
    ...committed.flatMap(({ document }) => {
      const wanted = objectNameOf(document.value);
      const object = liveByName.get(wanted.name);
      if (!object) return describeDrift(wanted, 'not in cluster', document);
      const isSame = isDeepStrictEqual(read(object.value), read(document.value));
      return isSame ? [] : describeDrift(object, 'differs', document);
    }),
    ...live.flatMap((object) => (inGit.has(object.name) ? [] : describeDrift(object, 'not in git'))),
  ];
}

function describeDrift(object: ObjectName, drift: Drift, document?: SourceDocument): Diagnosis[] {
  if (drift === 'same') return [];
  const message = {
    differs: `${formatId(object)} is different in the cluster: ${SYNC}`,
    'not in cluster': `${formatId(object)} is not in the cluster: ${SYNC}`,
    'not in git': `is not in git. If it was removed on purpose, read GitOps' sync status, and sync with prune${object.kind === GRANT_KIND ? ': servicegrant stop cuts it meanwhile' : ''}. Otherwise commit it, since a prune would ${object.kind === CEILING_KIND ? 'give back the access that it cuts' : 'cut the calls that rest on it'}`,
  }[drift];
  return [
    diagnosis(object, 'Drift', message, document && { file: document.file, line: document.lineOf([]) }),
  ];
}
