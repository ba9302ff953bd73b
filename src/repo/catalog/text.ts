import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, parseAllDocuments, visit, type YAMLMap } from 'yaml';
import { CATALOG_KIND, ownerLabel, type ServiceForm } from '../../api/catalog.ts';
import { VERSION } from '../../api/grant-schema.ts';
import { ENVIRONMENT_KEYS } from '../../api/service.ts';
import { SETTINGS_API_VERSION, SETTINGS_FILE, SETTINGS_KIND } from '../../api/settings.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { isRecord, recordAt, textAt, valueAt } from '../../base/value.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { parseFile } from '../../base/yaml/parse.ts';
import type { Addition } from './draft.ts';

type Fields = Record<string, unknown>;
export type ServiceForms = Record<string, ServiceForm>;

/** Fields to set in the map at `path`, and the same as lines of block YAML. */
interface Edit {
  readonly document: SourceDocument;
  readonly path: readonly string[];
  readonly fields: Fields;
  readonly lines: string;
}

function fileFrom(path: string, text: string): SourceFile {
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
  const spec = { tier: entry.tier, allStages: entry.allStages ? true : undefined, services: {} };
  const text = toYaml({ apiVersion: `${apiGroup}/${VERSION}`, kind: CATALOG_KIND, metadata, spec });
  return text.replace(/ \{\}\n$/, () => `\n${indent(servicesText(services), 4)}`);
}

export function withDocument({ path, text }: Pick<SourceFile, 'path' | 'text'>, document: string) {
  const separator = text.trim() === '' ? '' : `${text.endsWith('\n') ? '' : '\n'}---\n`;
  return fileFrom(path, text + withLineEndsOf(text, separator + document));
}

/** By namespace. Undefined where the file is written in a way that cannot be extended, as with an alias. */
export function withServices(file: SourceFile, added: ReadonlyMap<string | undefined, ServiceForms>) {
  const edits = file.documents.flatMap((document): Edit[] => {
    const services = added.get(textAt(document.value, 'metadata', 'name'));
    if (!services) return [];
    const lines = servicesText(services);
    return valueAt(document.value, 'spec', 'services') === undefined
      ? [{ document, path: ['spec'], fields: { services }, lines: `services:\n${indent(lines, 2)}` }]
      : [{ document, path: ['spec', 'services'], fields: services, lines }];
  });
  return withEdits(file, edits);
}

export function withCatalogOn(file: SourceFile | undefined): SourceFile | undefined {
  const [document] = file?.documents ?? [];
  if (file && document)
    return withEdits(file, [{ document, path: [], fields: { catalog: true }, lines: 'catalog: true\n' }]);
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
function withEdits(file: SourceFile, edits: readonly Edit[]): SourceFile | undefined {
  const nodes = nodesIn(file.text);
  const isCrlf = file.text.includes('\r\n');
  let text = '';
  let done = 0;
  for (const edit of edits) {
    const root = nodes.get(identify((...path) => textAt(edit.document.value, ...path)));
    const splice = root && spliceFor(file.text, root, edit);
    if (!splice) return undefined;
    const [start, end, addition] = splice;
    text += file.text.slice(done, start) + (isCrlf ? addition.replaceAll('\n', '\r\n') : addition);
    done = end;
  }
  const edited = fileFrom(file.path, text + file.text.slice(done));

  const expected = new Map(
    edits.map(({ document, path, fields }) => [document, merged(document.value, path, fields)]),
  );
  const isAsMeant = isDeepStrictEqual(
    edited.documents.map(({ value }) => value),
    file.documents.map((document) => expected.get(document) ?? document.value),
  );
  return edited.faults.length === 0 && isAsMeant ? edited : undefined;
}

function spliceFor(
  text: string,
  root: YAMLMap,
  { path, fields, lines }: Edit,
): [start: number, end: number, addition: string] | undefined {
  const nodeAt = (keys: readonly string[]): unknown => (keys.length > 0 ? root.getIn(keys, true) : root);
  const map = nodeAt(path);
  if (!isMap(map)) return undefined;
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

  const parent = path.length > 0 ? nodeAt(path.slice(0, -1)) : undefined;
  if (map.items.length === 0 && isMap(parent) && !parent.flow) {
    const restOfLine = text.slice(end, lineEnd(end)).replace('\r\n', '\n');
    const addition = restOfLine + below(end, columnOf(parent.range?.[0] ?? 0) + 2);
    return [text.slice(0, start).trimEnd().length, lineEnd(end), addition];
  }
  // Between braces, JSON suits a YAML file and a JSON file alike.
  const items = JSON.stringify(fields, null, 1).replace(/\n */g, ' ').slice(2, -2);
  return [start + 1, start + 1, ` ${items}${map.items.length > 0 ? ',' : ' '}`];
}

function identify(read: (...path: string[]) => unknown): string {
  return JSON.stringify([read('kind'), read('metadata', 'name')]);
}

/** The syntax of each document, which may be an item of a List. */
function nodesIn(text: string): Map<string, YAMLMap> {
  const nodes = new Map<string, YAMLMap>();
  for (const document of parseAllDocuments(text, { schema: 'failsafe' })) {
    visit(document, {
      Map(_, map) {
        if (map.has('kind'))
          nodes.set(
            identify((...path) => map.getIn(path)),
            map,
          );
      },
    });
  }
  return nodes;
}

function merged(value: unknown, [key, ...rest]: readonly string[], fields: Fields): unknown {
  if (!isRecord(value)) return value;
  return {
    ...value,
    ...(key === undefined ? fields : { [key]: merged(recordAt(value, key), rest, fields) }),
  };
}
