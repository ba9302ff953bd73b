import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, parseAllDocuments, visit, type YAMLMap } from 'yaml';
import { CATALOG_KIND, ownerLabel, type ServiceForm } from '../api/catalog.ts';
import { VERSION } from '../api/grant-schema.ts';
import type { Addition } from './catalog-draft.ts';
import { ENVIRONMENT_KEYS } from '../api/service.ts';
import { SETTINGS_API_VERSION, SETTINGS_FILE, SETTINGS_KIND } from '../api/settings.ts';
import { parseFile } from '../document/parse.ts';
import type { SourceDocument, SourceFile } from '../document/source.ts';
import { isRecord, recordAt, textAt, valueAt } from '../document/value.ts';
import { toYaml } from '../document/yaml-output.ts';

type Fields = Record<string, unknown>;
export type ServiceForms = Record<string, ServiceForm>;

export function fileFrom(path: string, text: string): SourceFile {
  return parseFile(path, Buffer.from(text));
}

/** One line for each service. */
export function servicesText(services: ServiceForms): string {
  return Object.entries(services)
    .map(([name, form]) => toYaml({ [name]: form }, (key) => key === name || key === 'podLabels'))
    .map((lines) => `${lines.trim().replace(/\s*\n\s*/g, ' ')}\n`)
    .join('');
}

function indent(lines: string, columns: number): string {
  return lines.replace(/^(?=.)/gm, ' '.repeat(columns));
}

export function entryText(apiGroup: string, entry: Omit<Addition, 'services'>, services: ServiceForms) {
  const labels = Object.fromEntries(ENVIRONMENT_KEYS.map((key) => [ownerLabel(key), entry[key]]));
  const metadata = { name: entry.namespace, labels };
  const head = toYaml({ apiVersion: `${apiGroup}/${VERSION}`, kind: CATALOG_KIND, metadata });
  return `${head}spec:\n${entry.allStages ? '  allStages: true\n' : ''}  services:\n${indent(servicesText(services), 4)}`;
}

export function withDocument({ path, text }: Pick<SourceFile, 'path' | 'text'>, document: string) {
  const separator = text.trim() === '' ? '' : `${text.endsWith('\n') ? '' : '\n'}---\n`;
  return fileFrom(path, text + withLineEndsOf(text, separator + document));
}

/** Undefined where the file is written in a way that cannot be extended, as with an alias. */
export function withServices(file: SourceFile, namespace: string, services: ServiceForms) {
  const entry = file.documents.find(({ value }) => textAt(value, 'metadata', 'name') === namespace);
  if (!entry) return undefined;
  const lines = servicesText(services);
  return valueAt(entry.value, 'spec', 'services') === undefined
    ? withFields(file, entry, ['spec'], { services }, `services:\n${indent(lines, 2)}`)
    : withFields(file, entry, ['spec', 'services'], services, lines);
}

export function withCatalogOn(file: SourceFile | undefined): SourceFile | undefined {
  const [settings] = file?.documents ?? [];
  if (file && settings) return withFields(file, settings, [], { catalog: true }, 'catalog: true\n');
  const { path, text } = file ?? { path: SETTINGS_FILE, text: '' };
  const fields = toYaml({ apiVersion: SETTINGS_API_VERSION, kind: SETTINGS_KIND, catalog: true });
  return fileFrom(
    path,
    text + withLineEndsOf(text, text === '' || text.endsWith('\n') ? fields : `\n${fields}`),
  );
}

function withLineEndsOf(text: string, addition: string): string {
  return text.includes('\r\n') ? addition.replaceAll('\n', '\r\n') : addition;
}

/** Splices text in, so that every other byte stays, and then proves that no other value has changed. */
function withFields(
  file: SourceFile,
  document: SourceDocument,
  path: readonly string[],
  fields: Fields,
  lines: string,
): SourceFile | undefined {
  const root = nodeOf(file.text, document.value);
  const map = root?.getIn(path, true);
  if (!root || !isMap(map)) return undefined;
  const [start, end, addition] = spliceInto(file.text, root, path, map, fields, lines);
  const text = file.text.slice(0, start) + withLineEndsOf(file.text, addition) + file.text.slice(end);

  const edited = fileFrom(file.path, text);
  const expected = file.documents.map((each) =>
    each === document ? merged(each.value, path, fields) : each.value,
  );
  const values = edited.documents.map(({ value }) => value);
  return edited.faults.length === 0 && isDeepStrictEqual(values, expected) ? edited : undefined;
}

function spliceInto(
  text: string,
  root: YAMLMap,
  path: readonly string[],
  map: YAMLMap,
  fields: Fields,
  lines: string,
): [start: number, end: number, addition: string] {
  const [start = 0, end = 0] = map.range ?? [];
  const columnOf = (offset: number): number => offset - text.lastIndexOf('\n', offset - 1) - 1;
  const lineEnd = (offset: number): number => text.indexOf('\n', offset - 1) + 1 || text.length;
  const below = (offset: number, columns: number): string =>
    (text[lineEnd(offset) - 1] === '\n' ? '' : '\n') + indent(lines, columns);

  const [key = '', ...otherKeys] = Object.keys(fields);
  const old = map.get(key, true);
  if (otherKeys.length === 0 && isScalar(old) && old.range)
    return [old.range[0], old.range[1], JSON.stringify(fields[key])];
  if (!map.flow) return [lineEnd(end), lineEnd(end), below(end, columnOf(start))];

  const parent = path.length > 0 ? root.getIn(path.slice(0, -1), true) : undefined;
  if (map.items.length === 0 && isMap(parent) && !parent.flow) {
    const restOfLine = text.slice(end, lineEnd(end)).replace('\r\n', '\n');
    const addition = restOfLine + below(end, columnOf(parent.range?.[0] ?? 0) + 2);
    return [text.slice(0, start).trimEnd().length, lineEnd(end), addition];
  }
  // Between braces, JSON suits a YAML file and a JSON file alike.
  const items = JSON.stringify(fields, null, 1).replace(/\n */g, ' ').slice(2, -2);
  return [start + 1, start + 1, ` ${items}${map.items.length > 0 ? ',' : ' '}`];
}

/** The syntax of a document, which may be an item of a List. */
function nodeOf(text: string, value: unknown): YAMLMap | undefined {
  let found: YAMLMap | undefined;
  for (const document of parseAllDocuments(text, { schema: 'failsafe' })) {
    visit(document, {
      Map(_, map) {
        const isSame = (...path: string[]): boolean => map.getIn(path) === textAt(value, ...path);
        if (isSame('kind') && isSame('metadata', 'name')) found ??= map;
      },
    });
  }
  return found;
}

function merged(value: unknown, [key, ...rest]: readonly string[], fields: Fields): unknown {
  if (!isRecord(value)) return value;
  return {
    ...value,
    ...(key === undefined ? fields : { [key]: merged(recordAt(value, key), rest, fields) }),
  };
}
