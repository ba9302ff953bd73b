import { CATALOG_KIND, ownerLabel, readCatalogEntry, type CatalogEntry } from '../api/catalog.ts';
import { CEILING_KIND } from '../api/ceiling.ts';
import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { environmentIdOf, formatEnvironment, type EnvironmentId } from '../api/service.ts';
import { SETTINGS_FILE, type Settings } from '../api/settings.ts';
import { invalid } from '../base/schema/validate.ts';
import { documentsOf, type Sourced, type SourceFile } from '../base/source.ts';
import { printable } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import { unreadableEntry, type UnreadableOwner } from '../grant/parties/records.ts';
import { checkKind } from './kinds.ts';

const OUR_KIND = new RegExp(`\\bkind\\W+${GRANT_KIND}`);

export interface Catalog {
  readonly catalog: readonly Sourced<CatalogEntry>[];
  readonly unreadable: readonly UnreadableOwner[];
  readonly faults: readonly LocatedFinding[];
}

export function readCatalog(files: readonly SourceFile[], { apiGroup }: Settings): Catalog {
  const catalog: Sourced<CatalogEntry>[] = [];
  const faults = faultsOf(files);
  const unreadable = files.filter((file) => file.faults.length > 0).flatMap(unreadableIn);
  for (const document of documentsOf(files)) {
    const stray = checkKind(document.value, CATALOG_KIND, 'catalog/');
    const parsed = stray
      ? ({ ok: false, findings: [stray] } as const)
      : readCatalogEntry(document.value, apiGroup);
    if (parsed.ok) {
      catalog.push({ ...parsed.value, document });
      continue;
    }
    faults.push(...parsed.findings.map((finding) => findingIn(document, finding)));
    if (!stray) unreadable.push({ ...unreadableEntry(document.value), name: printable(document.file) });
  }
  return { catalog, unreadable, faults };
}

/** The labels are taken from the text, so that an entry that is not YAML still refuses its own grants. */
function unreadableIn({ path, text, documents }: SourceFile): UnreadableOwner[] {
  const name = printable(path);
  const valuesOf = (key: keyof EnvironmentId): (string | undefined)[] =>
    [...text.matchAll(new RegExp(`${ownerLabel(key)}\\W+([-a-z0-9]+)`, 'g'))].map(([, value]) => value);
  const written = { team: valuesOf('team'), product: valuesOf('product'), stage: valuesOf('stage') };
  const read = new Set(
    documents.flatMap(({ value }) => unreadableEntry(value).id ?? []).map(formatEnvironment),
  );
  const lost = written.team
    .flatMap((_, index) => environmentIdOf((key) => written[key][index]) ?? [])
    .filter((id) => !read.has(formatEnvironment(id)))
    .map((id) => ({ id, name }));
  return documents.length > 0 ? lost : [...lost, { namespace: /([^/.]+)[^/]*$/.exec(path)?.[1], name }];
}

/**
 * While the catalog is off, only our own kinds are our business. An entry would seem to place a party, and
 * does not. A grant or a ceiling would be applied unchecked, even from a file that we cannot read.
 */
export function findIdleEntries(files: readonly SourceFile[]): LocatedFinding[] {
  const message = `this entry has no effect while the catalog is off: write catalog: true in ${SETTINGS_FILE}, or delete it`;
  const findings = documentsOf(files).flatMap((document) => {
    const kind = textAt(document.value, 'kind');
    if (kind === CATALOG_KIND) return findingIn(document, invalid(['kind'], message));
    if (kind !== GRANT_KIND && kind !== CEILING_KIND) return [];
    const home = kind === GRANT_KIND ? 'grants/<target team>/' : 'ceilings/';
    const misplaced = `a ${kind} is not checked in catalog/: move it to ${home}`;
    return findingIn(document, { reason: 'UnexpectedFile', path: ['kind'], message: misplaced });
  });
  return [...findings, ...faultsOf(files.filter(({ text }) => OUR_KIND.test(text)))];
}
