import { LineCounter, parseAllDocuments, type Document, type ErrorCode, type YAMLError } from 'yaml';
import type { FileFault, SourceDocument, SourceFile } from '../source.ts';
import { printable, truncate } from '../text.ts';
import { listAt, textAt, valueAt, type FieldPath } from '../value.ts';
import { decode, unreadable } from './decode.ts';
import {
  hasTooManyValues,
  MAX_FILE_BYTES,
  MAX_SOURCE_DOCUMENTS,
  MAX_SOURCE_VALUES,
  MAX_VALUES,
} from './limits.ts';
import { ValueReader, type Position, type ReportFault } from './values.ts';

const MAX_FAULTS = 20;
const NEARBY = 100;
const LONGEST_VALUE = 2000;
/** A key indented under a value. The parser reads both as one multi-line key, and blames the value. */
const VALUE_ABOVE_A_KEY = /^(?:(?!:\s)[^])*\n(?=.*:\s)/;

/** How a CRD starts, and a line after that which could give it another kind. */
const CRD_HEADER =
  /^((---|#.*)?\r?\n){0,50}apiVersion: ("?)apiextensions\.k8s\.io\/v1\3\r?\nkind: ("?)CustomResourceDefinition\4\r?\n/;
const NOT_OF_A_CRD = /^(?!metadata:|spec:|status:)[^\s#]/m;

const FIXES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put text that holds ": " in quotes',
  BAD_ALIAS: 'put a value that starts with * in quotes',
  TAG_RESOLVE_FAILED: 'YAML tools disagree on this tag, so remove it',
  UNEXPECTED_TOKEN: 'inside { } or [ ], put a value that holds braces in quotes, as in path: "/items/{id}"',
};

/** What a paste or a merge leaves behind. The parser reports an error only somewhere near it. */
const STRAY_TEXT: [RegExp, string][] = [
  [/(^ *|[:-])\u00a0/m, 'a non-breaking space (U+00A0) stands for a space on this line: type it again'],
  [/^```/m, 'a Markdown fence is not YAML: remove the lines that start with ```'],
  [/^(<{7}|={7}|>{7})/m, 'a merge conflict is not resolved: keep one side, and remove the markers'],
];

export function faultyFile(path: string, fault: FileFault, text = ''): SourceFile {
  return { path, text, documents: [], faults: [fault] };
}

export function overLimit(limit: string, what = 'the file', line = 1): FileFault {
  return unreadable(line, `${what} is over the limit of ${limit}: split it`);
}

/** The documents of a YAML or JSON file, with every `List` opened. A document with a fault is left out. */
export function parseFile(path: string, bytes: Buffer): SourceFile {
  const { text, fault } = decode(bytes);
  if (fault) return faultyFile(path, fault, text);
  if (hasTooManyValues(text)) return faultyFile(path, overLimit(`${MAX_VALUES} values`), text);
  const { documents, faults } = parseText(path, text, 1);
  return { path, text, documents, faults };
}

/** The same, one document at a time, so that a file's limits hold for each. Past any limit, nothing is kept. */
export function parseByDocument(path: string, bytes: Buffer): SourceFile {
  const { text, fault } = decode(bytes);
  if (fault) return faultyFile(path, fault, text);
  const parts = [];
  let values = 0;
  for (const { text: part, line } of splitDocuments(text)) {
    const refuse = (limit: string) => faultyFile(path, overLimit(limit, 'this document', line));
    if (Buffer.byteLength(part) > MAX_FILE_BYTES) return refuse(`${MAX_FILE_BYTES / 2 ** 20} MiB`);
    const needed = withoutCrdBody(part);
    if (hasTooManyValues(needed)) return refuse(`${MAX_VALUES} values`);
    const parsed = parseText(path, needed, line);
    parts.push(parsed);
    values += parsed.values;
    if (values > MAX_SOURCE_VALUES) return faultyFile(path, overLimit(`${MAX_SOURCE_VALUES} values`));
    if (parts.length > MAX_SOURCE_DOCUMENTS)
      return faultyFile(path, overLimit(`${MAX_SOURCE_DOCUMENTS} documents`));
  }
  const faults = parts.flatMap((part) => part.faults).slice(0, MAX_FAULTS);
  return { path, text, documents: parts.flatMap((part) => part.documents), faults };
}

/** Cuts before each `---` line, as kubectl does. */
export function* splitDocuments(text: string): Generator<{ text: string; line: number }> {
  let start = 0;
  let line = 1;
  for (const { 0: end, index } of text.matchAll(/\n(?=---(?:\s|$))|$/g)) {
    const part = text.slice(start, index + end.length);
    yield { text: part, line };
    start += part.length;
    line += part.split('\n').length - 1;
  }
}

/** CRDs are most of a rendered cluster, and nothing reads more of them than their kind. */
function withoutCrdBody(text: string): string {
  const header = CRD_HEADER.exec(text)?.[0];
  return header === undefined || NOT_OF_A_CRD.test(text.slice(header.length)) ? text : header;
}

/** Positions take more memory than the values, and few documents get a finding. So they are read again when asked for. */
function parseText(path: string, text: string, firstLine: number) {
  const { documents, faults, values } = readText(text, firstLine);
  return { faults, values, documents: documents.map(withLines(path, text, firstLine)) };
}

function withLines(file: string, text: string, firstLine: number) {
  let again: ReturnType<typeof readText> | undefined;
  const locate = (index: number, field: FieldPath) => {
    const { documents, lineAt } = (again ??= readText(text, firstLine));
    return { lineAt, ...positionOf(documents[index]?.position ?? { offset: 0 }, field) };
  };
  return ({ value, line }: { value: unknown; line: number }, index: number): SourceDocument => ({
    file,
    value,
    lineOf: (field) => {
      if (field.length === 0) return line;
      const { offset, lineAt } = locate(index, field);
      return lineAt(offset);
    },
    sourceOf: (field) => {
      const { start, end, lineAt } = locate(index, field);
      if (start === undefined || valueAt(value, ...field) === undefined) return undefined;
      return { text: text.slice(start, end), line: lineAt(start) };
    },
  });
}

function readText(text: string, firstLine: number) {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => firstLine - 1 + lines.linePos(offset).line;
  const faults = new Map<number, FileFault>();
  let faultCount = 0;
  const report: ReportFault = (offset, message) => {
    faultCount += 1;
    // One mistake sets off several errors on its line, and the first names it.
    const line = lineAt(offset);
    if (faults.size < MAX_FAULTS && !faults.has(line)) faults.set(line, unreadable(line, message));
  };

  const documents: { value: unknown; line: number; position: Position }[] = [];
  const collect = (value: unknown, position: Position): void => {
    const items = position.children?.get('items');
    if (!items) {
      documents.push({ value, position, line: lineAt(position.offset) });
    } else if (textAt(value, 'kind')?.endsWith('List') && Array.isArray(valueAt(value, 'items') ?? [])) {
      for (const [index, item] of listAt(value, 'items').entries()) collect(item, positionOf(items, [index]));
    } else {
      report(
        items.offset,
        'kubectl applies the items of any document that has them: write kind: List with a list of items',
      );
    }
  };

  const reader = new ValueReader(text, report);
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter: lines } as const;
  let values = 0;
  for (const [index, document] of parseAllDocuments(text, options).entries()) {
    const faultsBefore = faultCount;
    for (const error of document.errors) report(...explainError(error, text));
    checkSeparator(document, index, text, report);
    if (faultCount > faultsBefore || document.contents === null) continue;
    const { value, position, size } = reader.readDocument(document.contents);
    values += size;
    if (faultCount === faultsBefore && value !== null) collect(value, position);
  }
  return { documents, faults: [...faults.values()], values, lineAt };
}

function explainError(error: YAMLError, text: string): [offset: number, message: string] {
  const { code, message } = error;
  const [offset] = error.pos;
  const start = Math.max(0, offset - NEARBY);
  const nearby = text.slice(start, offset + NEARBY);
  for (const [pattern, explanation] of STRAY_TEXT) {
    const found = nearby.search(pattern);
    if (found >= 0) return [start + found, explanation];
  }
  const above =
    code === 'BLOCK_AS_IMPLICIT_KEY' && VALUE_ABOVE_A_KEY.exec(text.slice(offset, offset + LONGEST_VALUE));
  if (above) {
    const fix = 'line it up with the fields beside it, or leave out the colon if it is text';
    return [offset + above[0].length, `this line is indented under the value above it: ${fix}`];
  }
  const fix = FIXES[code] ?? 'check the indentation, quotes and brackets here';
  return [offset, `not valid YAML (${printable(truncate(message, 200))}): ${fix}`];
}

/** kubectl cuts a file at `---` lines before it parses anything, and reads one document from each piece. */
function checkSeparator(
  { directives, range: [start] }: Document.Parsed,
  index: number,
  text: string,
  report: ReportFault,
): void {
  if (directives.yaml.explicit) report(start, 'kubectl does not read a %YAML directive: remove it');
  const isSeparated = directives.docStart
    ? /^---[ \t]*(#|\r?\n|$)/.test(text.slice(start, start + 200))
    : index === 0;
  if (!isSeparated) report(start, 'kubectl needs a line with only --- before each document: add one');
}

function positionOf(root: Position, path: FieldPath): Position {
  let position = root;
  for (const key of path) {
    const child = position.children?.get(String(key));
    if (!child) break;
    position = child;
  }
  return position;
}
