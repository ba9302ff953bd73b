import { LineCounter, parseAllDocuments, type Document, type ErrorCode, type YAMLError } from 'yaml';
import type { FileFault, SourceDocument, SourceFile } from '../source.ts';
import { printable, truncate } from '../text.ts';
import { listAt, textAt, valueAt, type FieldPath } from '../value.ts';
import { decode, unreadable } from './decode.ts';
import { MAX_VALUES } from './limits.ts';
import { hasTooManyValues } from './value-count.ts';
import { ValueReader, type Position } from './values.ts';

const MAX_FAULTS = 20;
const NEARBY = 100;
const LONGEST_VALUE = 2000;
/** The parser blames the value, and takes it and the key below for one key of several lines. */
const VALUE_ABOVE_A_KEY = /^(?:(?!:\s)[^])*\n(?=.*:\s)/;

const TOO_MANY_VALUES = unreadable(1, `the file is over the limit of ${MAX_VALUES} values: split it`);

const FIXES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put text that holds ": " in quotes',
  BAD_ALIAS: 'put a value that starts with * in quotes',
  TAG_RESOLVE_FAILED: 'YAML tools disagree on this tag, so remove it',
  UNEXPECTED_TOKEN: 'inside { } or [ ], put a value that holds braces in quotes, as in path: "/items/{id}"',
};

/** What a paste or a merge brings along. The parser stumbles only somewhere near it. */
const INTRUDERS: [RegExp, string][] = [
  [/(^ *|[:-])\u00a0/m, 'a non-breaking space (U+00A0) stands for a space on this line: type it again'],
  [/^```/m, 'a Markdown fence is not YAML: remove the lines that start with ```'],
  [/^(<{7}|={7}|>{7})/m, 'a merge conflict is not resolved: keep one side, and remove the markers'],
];

/** The documents of a YAML or JSON file, with every `List` opened. A document with a fault is left out. */
export function parseFile(path: string, bytes: Buffer): SourceFile {
  const { text, fault } = decode(bytes);
  if (fault) return { path, text, documents: [], faults: [fault] };
  if (hasTooManyValues(text)) return { path, text, documents: [], faults: [TOO_MANY_VALUES] };

  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const faults = new Map<number, FileFault>();
  let faultCount = 0;
  const report = (offset: number, message: string): void => {
    faultCount += 1;
    // One slip sets off several errors on its line, and the first names it.
    const line = lineAt(offset);
    if (faults.size < MAX_FAULTS && !faults.has(line)) faults.set(line, unreadable(line, message));
  };

  const documents: SourceDocument[] = [];
  const collect = (value: unknown, position: Position): void => {
    const items = position.children?.get('items');
    if (!items) {
      documents.push({
        file: path,
        value,
        lineOf: (field) => lineAt(positionOf(position, field).offset),
        sourceOf: (field) => {
          const range =
            valueAt(value, ...field) === undefined ? undefined : positionOf(position, field).scalar;
          return range && { text: text.slice(range[0], range[1]), line: lineAt(range[0]) };
        },
      });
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
  for (const [index, document] of parseAllDocuments(text, options).entries()) {
    const faultsBefore = faultCount;
    for (const error of document.errors) report(...explain(error, text));
    checkSeparator(document, index, text, report);
    if (faultCount > faultsBefore || document.contents === null) continue;
    const { value, position } = reader.readDocument(document.contents);
    if (faultCount === faultsBefore && value !== null) collect(value, position);
  }
  return { path, text, documents, faults: [...faults.values()] };
}

function explain(
  { code, message, pos: [offset] }: YAMLError,
  text: string,
): [offset: number, message: string] {
  const start = Math.max(0, offset - NEARBY);
  const nearby = text.slice(start, offset + NEARBY);
  for (const [pattern, explanation] of INTRUDERS) {
    const found = nearby.search(pattern);
    if (found >= 0) return [start + found, explanation];
  }
  const above =
    code === 'BLOCK_AS_IMPLICIT_KEY' && VALUE_ABOVE_A_KEY.exec(text.slice(offset, offset + LONGEST_VALUE));
  if (above) {
    const fix = 'line it up with the fields beside it, or leave out the colon if it is text';
    return [offset + above[0].length, `this line is indented under the value above it: ${fix}`];
  }
  return [
    offset,
    `not valid YAML (${printable(truncate(message, 200))}): ${FIXES[code] ?? 'check the indentation, quotes and brackets here'}`,
  ];
}

/** kubectl cuts a file at `---` lines before it parses anything, and reads one document from each piece. */
function checkSeparator(
  { directives, range: [start] }: Document.Parsed,
  index: number,
  text: string,
  report: (offset: number, message: string) => void,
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
    const child = position.children?.get(key);
    if (!child) break;
    position = child;
  }
  return position;
}
