import { isDeepStrictEqual } from 'node:util';
import {
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  visit,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import type { SourceDocument, SourceFile } from '../source.ts';
import { recordAt, textAt, valueAt, withValue, type FieldPath } from '../value.ts';
import { toYaml } from './output.ts';
import { parseFile, splitDocuments } from './parse.ts';
import { resolvePlain } from './scalars.ts';
import { endOfLine, keepItems, skipSpaceBack, spliceAll, syntaxOf, type Splice } from './splice.ts';

/**
 * A field to set. A map or list may be set to some of its own items, and a list to them and more.
 * `lines` is the field as block YAML, for a value that is more than one line.
 */
export interface FieldChange {
  readonly path: FieldPath;
  readonly value: unknown;
  readonly lines?: string;
}

/** A change to one document, and the text that makes it. */
export interface Edit extends FieldChange, Splice {
  readonly document: SourceDocument;
}

export function fileFrom(path: string, text: string): SourceFile {
  return parseFile(path, Buffer.from(text));
}

/** Sets fields in a YAML or JSON file, and leaves every other character as it is. */
export class Editor {
  /** By kind and name. */
  private readonly maps = new Map<string, YAMLMap.Parsed>();
  private readonly aliased = new Set<unknown>();

  constructor(private readonly file: SourceFile) {
    for (const document of syntaxOf(file.text)) {
      this.collect(document.contents);
      const anchors = new Map<string | undefined, unknown>();
      visit(document, {
        Alias: (_, { source }) => void this.aliased.add(anchors.get(source)),
        Value: (_, node) => void anchors.set(node.anchor, node),
      });
    }
  }

  /** Undefined where an anchor or alias shares the field, so that setting it would set another too. */
  plan(document: SourceDocument, change: FieldChange): Edit | undefined {
    const { path, value } = change;
    let parent: unknown;
    let node: unknown = this.maps.get(identify((...keys) => textAt(document.value, ...keys)));
    for (const key of path) {
      if (!isCollection(node) || this.aliased.has(node)) return undefined;
      [parent, node] = [node, node.get(key, true)];
    }
    const map = parent as YAMLMap.Parsed;
    const isInherited = node === undefined && valueAt(document.value, ...path) !== undefined;
    if (this.aliased.has(node) || (isInherited && this.aliased.size > 0)) return undefined;
    if (node === undefined) return { ...change, document, ...this.append(map, change) };
    if (isScalar(node)) return { ...change, document, ...this.replace(node as Scalar.Parsed, value) };
    const old = valueAt(document.value, ...path);
    if (isCollection(node) && Object.keys(value ?? {}).length < node.items.length) {
      const isKept = (index: number): boolean =>
        Array.isArray(value)
          ? value.includes(valueAt(old, index))
          : valueAt(value, Object.keys(recordAt(old))[index] ?? '') !== undefined;
      return { ...change, document, ...keepItems(this.file.text, map, String(path.at(-1)), isKept) };
    }
    if (isSeq(node) && Array.isArray(value))
      return { ...change, document, ...this.extend(node as YAMLSeq.Parsed, value) };
    if (!isMap(node) || node.items.length > 0) return undefined;
    return { ...change, document, ...this.fill(map, node as YAMLMap.Parsed, change) };
  }

  /** The edited file. It is read back, and is undefined unless exactly these fields have changed. */
  apply(edits: readonly (Edit | undefined)[]): SourceFile | undefined {
    const { path, text, documents } = this.file;
    const planned = edits.filter((edit) => edit !== undefined);
    if (planned.length < edits.length) return undefined;
    const edited = fileFrom(path, spliceAll(text, planned));
    const expected = new Map(documents.map((document) => [document, document.value]));
    for (const { document, path, value } of planned)
      expected.set(document, withValue(expected.get(document), path, value));
    return readsBackAs([...expected.values()], edited, this.file) ? edited : undefined;
  }

  private collect(node: unknown): void {
    if (!isMap(node)) return;
    const items = node.get('items');
    if (isSeq(items)) for (const item of items.items) this.collect(item);
    else
      this.maps.set(
        identify((...keys) => node.getIn(keys)),
        node as YAMLMap.Parsed,
      );
  }

  /** Text goes within the quotes or block that the old value has. */
  private replace({ range: [start, end], source, type }: Scalar.Parsed, value: unknown): Splice {
    const at = this.file.text.slice(start, end).lastIndexOf(source);
    if (typeof value !== 'string' || at < 0 || (type === 'PLAIN' && resolvePlain(value) !== value))
      return {
        start,
        end,
        text: (start === end && this.file.text[start - 1] === ':' ? ' ' : '') + inlineJson(value),
      };
    return { start: start + at, end: start + at + source.length, text: value };
  }

  /** After the map's last field, and laid out like it. */
  private append({ items, flow, range }: YAMLMap.Parsed, { path, value, lines }: FieldChange): Splice {
    const { text } = this.file;
    const last = items.at(-1);
    const keyStart = last?.key.range[0] ?? range[0];
    const key = String(path.at(-1));
    const isQuoted = !last || text[keyStart] === '"' || resolvePlain(key) !== key;
    const field = `${isQuoted ? JSON.stringify(key) : key}: ${inlineJson(value)}`;
    if (!last) return { start: range[0] + 1, end: range[0] + 1, text: ` ${field} ` };

    const end = skipSpaceBack(text, last.value?.range[1] ?? range[1]);
    if (!flow) return this.below(end, keyStart, lines ?? field);
    const gap = text.slice(skipSpaceBack(text, keyStart), keyStart);
    return { start: end, end, text: `,${/\r?\n *$/.exec(gap)?.[0] ?? gap}${field}` };
  }

  /** Adds the items of `value` that come after the list's own. */
  private extend({ items, flow, range }: YAMLSeq.Parsed, value: readonly unknown[]): Splice {
    const added = value.slice(items.length).map((item) => toYaml(item).trim());
    const last = items.at(-1);
    const end = last ? skipSpaceBack(this.file.text, last.range[1]) : range[0] + 1;
    if (flow) return { start: end, end, text: (last ? ', ' : '') + added.join(', ') };
    return this.below(end, range[0], added.map((item) => `- ${item}`).join('\n'));
  }

  /** An empty `{}` in a block gives way to lines, and keeps a comment after it. */
  private fill(
    parent: YAMLMap.Parsed,
    { range: [start, end] }: YAMLMap.Parsed,
    { value, lines }: FieldChange,
  ): Splice {
    const { text } = this.file;
    if (parent.flow || lines === undefined) return { start, end, text: inlineJson(value) };
    const fields = this.below(end, parent.range[0], lines.slice(lines.indexOf('\n') + 1));
    return {
      start: skipSpaceBack(text, start),
      end: fields.end,
      text: text.slice(end, fields.end) + fields.text,
    };
  }

  /** New lines under the one that holds `offset`, in the column of `keyStart`. */
  private below(offset: number, keyStart: number, lines: string): Splice {
    const { text } = this.file;
    const end = endOfLine(text, offset);
    const column = keyStart - text.slice(0, keyStart).lastIndexOf('\n') - 1;
    return { start: end, end, text: withLineEndsOf(text, `\n${indent(lines.trimEnd(), column)}`) };
  }
}

/** The file with fields set, unless that would change others. `changes` are in the order of its documents. */
export function editDocuments(file: SourceFile, changes: readonly (readonly FieldChange[])[]) {
  const editor = new Editor(file);
  return editor.apply(
    file.documents.flatMap(
      (document, index) => changes[index]?.map((each) => editor.plan(document, each)) ?? [],
    ),
  );
}

/** The same values and comments, with each alias written out, so that any one field can be set. */
export function withoutAliases({ path, text }: SourceFile): SourceFile {
  const splices: Splice[] = [];
  for (const document of syntaxOf(text)) {
    const inline = (node: unknown): string => {
      if (isAlias(node)) return inline(node.resolve(document));
      if (isSeq(node)) return `[${node.items.map(inline).join(', ')}]`;
      if (isMap(node))
        return `{ ${node.items.map(({ key, value }) => `${inline(key)}: ${inline(value)}`).join(', ')} }`;
      const { type, source = '' } = isScalar(node) ? node : {};
      return type === 'PLAIN' && /^[-\w./<]+$/.test(source) ? source : JSON.stringify(source);
    };
    visit(document, {
      Alias: (_, alias) =>
        void splices.push({ start: alias.range?.[0] ?? 0, end: alias.range?.[1] ?? 0, text: inline(alias) }),
    });
  }
  return fileFrom(path, spliceAll(text, splices));
}

/** The file without some documents, or items of a List. Undefined unless exactly they have gone. */
export function withoutDocuments(
  file: SourceFile,
  isRemoved: (index: number) => boolean,
): SourceFile | undefined {
  return cutDocuments(file, isRemoved) ?? cutDocuments(withoutAliases(file), isRemoved);
}

function cutDocuments(file: SourceFile, isRemoved: (index: number) => boolean): SourceFile | undefined {
  let seen = 0;
  const pieces = [...splitDocuments(file.text)].map(({ text }) => {
    const areKept = fileFrom(file.path, text).documents.map(() => !isRemoved(seen++));
    if (areKept.every(Boolean)) return text;
    const list = syntaxOf(text)[0]?.contents;
    if (!areKept.includes(true) || !isMap(list) || !isSeq(list.get('items'))) return '';
    return spliceAll(text, [keepItems(text, list, 'items', (index) => areKept[index] ?? true)]);
  });
  // Comments that a blank line sets apart are about the whole file.
  const header = pieces[0] === '' ? /^(#.*\r?\n)+\r?\n/.exec(file.text)?.[0] : undefined;
  const edited = fileFrom(file.path, (header ?? '') + pieces.join(''));
  const kept = file.documents.filter((_, index) => !isRemoved(index)).map(({ value }) => value);
  return readsBackAs(kept, edited, file) ? edited : undefined;
}

function readsBackAs(expected: readonly unknown[], edited: SourceFile, original: SourceFile): boolean {
  const values = edited.documents.map(({ value }) => value);
  return edited.faults.length === original.faults.length && isDeepStrictEqual(values, expected);
}

/** The file with one more document at its end. */
export function withDocument({ path, text, documents }: SourceFile, document: string): SourceFile {
  const lineEnd = text === '' || text.endsWith('\n') ? '' : '\n';
  return fileFrom(
    path,
    text + withLineEndsOf(text, lineEnd + (documents.length > 0 ? '---\n' : '') + document),
  );
}

export function indent(lines: string, columns: number): string {
  return lines.replace(/^(?=.)/gm, ' '.repeat(columns));
}

function identify(read: (...keys: string[]) => unknown): string {
  return JSON.stringify([read('kind'), read('metadata', 'name')]);
}

/** JSON suits a YAML file and a JSON file alike. */
function inlineJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, ' ');
}

function withLineEndsOf(text: string, addition: string): string {
  return text.charAt(text.indexOf('\n') - 1) === '\r' ? addition.replaceAll('\n', '\r\n') : addition;
}
