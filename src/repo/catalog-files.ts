import { CATALOG_KIND, ownerLabel, readCatalogEntry } from '../api/catalog.ts';
import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { environmentIdOf, formatEnvironment, type EnvironmentId } from '../api/service.ts';
import { SETTINGS_FILE, type Settings } from '../api/settings.ts';
import { invalid } from '../base/schema/validate.ts';
import { documentsOf, type SourceFile } from '../base/source.ts';
import { printable } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import { unreadableEntry, type UnreadableOwner } from '../grant/parties/records.ts';
import { checkMisplacedKind, readKind } from './kinds.ts';

const MENTIONS_OUR_KIND = new RegExp(`\\bkind\\W+${GRANT_KIND}`);

export function readCatalog(files: readonly SourceFile[], { apiGroup }: Settings) {
  const { items, malformed, faults } = readKind(files, CATALOG_KIND, 'catalog/', (document) =>
    readCatalogEntry(document, apiGroup),
  );
  const unreadable = [
    ...files.filter((file) => file.faults.length > 0).flatMap(unreadableIn),
    ...malformed.map(({ value, file }) => ({ ...unreadableEntry(value), name: printable(file) })),
  ];
  return { items, unreadable, faults };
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
 * While the catalog is off, `catalog/` may be another tool's, so only our own kinds are reported. An entry has no
 * effect. A grant or a ceiling would be applied unchecked, even from a file that we cannot read.
 */
export function findIdleEntries(files: readonly SourceFile[]): LocatedFinding[] {
  const message = `this entry has no effect while the catalog is off: write catalog: true in ${SETTINGS_FILE}, or delete it`;
  const findings = documentsOf(files).flatMap((document) => {
    const isEntry = textAt(document.value, 'kind') === CATALOG_KIND;
    const finding = isEntry ? invalid(['kind'], message) : checkMisplacedKind(document.value, 'catalog/');
    return finding ? findingIn(document, finding) : [];
  });
  return [...findings, ...faultsOf(files.filter(({ text }) => MENTIONS_OUR_KIND.test(text)))];
}
