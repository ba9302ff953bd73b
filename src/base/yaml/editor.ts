import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, isSeq, parseAllDocuments, visit, type Scalar, type YAMLMap } from 'yaml';
import type { SourceDocument, SourceFile } from '../source.ts';
import { isRecord, textAt, valueAt } from '../value.ts';
import { parseFile } from './parse.ts';
import { resolvePlain } from './scalars.ts';

export type KeyPath = readonly [...string[], string];

interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** One text field of one document, and how to give it a new value. */
export interface Edit extends Splice {
  readonly document: SourceDocument;
  readonly path: KeyPath;
  readonly value: string;
}

/** Sets fields in a YAML or JSON file, and leaves every other character as it is. */
export class Editor {
  private readonly maps = new Map<unknown, YAMLMap.Parsed>();
  private readonly aliased = new Set<unknown>();

  constructor(private readonly file: SourceFile) {
    for (const document of parseAllDocuments(file.text, { schema: 'failsafe', uniqueKeys: false })) {
      this.collect(document.contents);
      const anchors = new Map<string | undefined, unknown>();
      visit(document, {
        Alias: (_, { source }) => void this.aliased.add(anchors.get(source)),
        Value: (_, node) => void anchors.set(node.anchor, node),
      });
    }
  }

  /** Undefined where an anchor or alias shares the field, so that setting it would set another too. */
  plan(document: SourceDocument, path: KeyPath, value: string): Edit | undefined {
    let parent: unknown;
    let node: unknown = this.maps.get(textAt(document.value, 'metadata', 'name'));
    for (const key of path) {
      if (!isMap(node) || this.aliased.has(node)) return undefined;
      [parent, node] = [node, node.get(key, true)];
    }
    const edit = { document, path, value };
    if (valueAt(document.value, ...path) === undefined)
      return { ...edit, ...this.append(parent as YAMLMap.Parsed, path.at(-1) ?? '', value) };
    if (!isScalar(node) || this.aliased.has(node)) return undefined;
    return { ...edit, ...this.replace(node as Scalar.Parsed, value) };
  }

  /** The new text. It is read back, and is undefined unless exactly these fields have changed. */
  apply(edits: readonly Edit[]): string | undefined {
    const { path, text, documents } = this.file;
    const sorted = edits.toSorted((left, right) => left.start - right.start);
    const edited =
      sorted.map((edit, index) => text.slice(sorted[index - 1]?.end ?? 0, edit.start) + edit.text).join('') +
      text.slice(sorted.at(-1)?.end ?? 0);

    const expected = new Map(documents.map((document) => [document, document.value]));
    for (const edit of edits)
      expected.set(edit.document, withValue(expected.get(edit.document), edit.path, edit.value));
    const actual = parseFile(path, Buffer.from(edited)).documents.map(({ value }) => value);
    return isDeepStrictEqual(actual, [...expected.values()]) ? edited : undefined;
  }

  private collect(node: unknown): void {
    if (!isMap(node)) return;
    const items = node.get('items');
    if (isSeq(items)) for (const item of items.items) this.collect(item);
    else this.maps.set(node.getIn(['metadata', 'name']), node as YAMLMap.Parsed);
  }

  /** Within the quotes or block that the old value has. */
  private replace({ range: [start, end], source, type }: Scalar.Parsed, value: string): Splice {
    const at = this.file.text.slice(start, end).lastIndexOf(source);
    const needsQuotes = at < 0 || (type === 'PLAIN' && resolvePlain(value) !== value);
    if (needsQuotes) return { start, end, text: JSON.stringify(value) };
    return { start: start + at, end: start + at + source.length, text: value };
  }

  /** After the map's last field, and laid out like it. */
  private append({ items, flow, range }: YAMLMap.Parsed, key: string, value: string): Splice {
    const { text } = this.file;
    const last = items.at(-1);
    const keyStart = last?.key.range[0] ?? range[0];
    const gap = text.slice(skipSpaceBack(text, keyStart), keyStart);
    const lineStart = /\r?\n *$/.exec(gap)?.[0] ?? gap;
    const field = `${text[keyStart] === '"' ? JSON.stringify(key) : key}: ${JSON.stringify(value)}`;

    let end = skipSpaceBack(text, last?.value?.range[1] ?? range[1]);
    if (flow) return { start: end, end, text: `,${lineStart}${field}` };
    while (end < text.length && !'\r\n'.includes(text.charAt(end))) end += 1;
    return { start: end, end, text: lineStart + field };
  }
}

function skipSpaceBack(text: string, offset: number): number {
  let start = offset;
  while (/\s/.test(text.charAt(start - 1))) start -= 1;
  return start;
}

/** A copy of a document with one field set. */
export function withValue(document: unknown, [key, ...rest]: readonly string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(isRecord(document) && document), [key]: withValue(valueAt(document, key), rest, value) };
}

const ENCODERS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(text, 'utf16le'),
  (text: string) => Buffer.from(text, 'utf16le').swap16(),
];

/** `after`, with the encoding and byte order mark of `bytes`. Undefined if they do not hold `before`. */
export function encodeLike(bytes: Buffer, before: string, after: string): Buffer | undefined {
  for (const encode of ENCODERS)
    for (const mark of ['', '\ufeff']) if (encode(mark + before).equals(bytes)) return encode(mark + after);
  return undefined;
}
