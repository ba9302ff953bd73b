import { isDeepStrictEqual } from 'node:util';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { truncate } from '../../base/text.ts';
import { formatPath, isRecord, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import { decode } from '../../base/yaml/decode.ts';
import { fileFrom } from '../../base/yaml/editor.ts';
import { splitDocuments } from '../../base/yaml/parse.ts';
import type { Commit, GrantChange } from './data.ts';

const LONGEST_VALUE = 200;

/** What one commit did to the documents of one name. There are two only while a name is used twice. */
interface GrantEdit {
  readonly commit: Commit;
  readonly before: readonly unknown[];
  readonly after: readonly unknown[];
}

/** Follows each grant by its name, and compares its values. So neither its file nor its lines matter. */
export class History {
  private readonly edits = new Map<string, GrantEdit[]>();
  /** Those of a branch's own merges, against what they merged in. They show who took a change back. */
  private readonly overrides = new Map<string, GrantEdit[]>();
  /** For each commit: the one on the branch's own line that brought it in. */
  private readonly landings = new Map<string, string>();
  /** By text. Most documents of a file are the same in its next version. */
  private readonly parsed: Map<string, unknown[]>;

  /** `graph` has each commit and then its parents, from the head on. */
  constructor(
    files: readonly SourceFile[],
    private readonly graph: readonly (readonly string[])[],
  ) {
    this.parsed = new Map(files.map(({ text, documents }) => [text, documents.map(({ value }) => value)]));
    const parents = new Map(graph.map(([id = '', ...own]) => [id, own]));
    const line: string[] = [];
    for (let id = graph[0]?.[0]; id !== undefined; id = parents.get(id)?.[0]) line.push(id);
    for (const landing of line.reverse()) {
      const pending = [landing];
      for (const id of pending) {
        if (this.landings.has(id)) continue;
        this.landings.set(id, landing);
        pending.push(...(parents.get(id) ?? []));
      }
    }
  }

  /** Each merge on a merged branch, and then the parent that it merged in. */
  get innerMerges(): string[][] {
    return this.graph.flatMap(([id = '', , ...merged]) =>
      this.landings.get(id) === id ? [] : merged.map((parent) => [id, parent]),
    );
  }

  /** Takes commits from the newest back, each with the old and the new content of the files that it changed. */
  add(commit: Commit, files: readonly (readonly [Buffer, Buffer])[], isOverride: boolean): void {
    const changed = files.map(([before, after]) => withoutSharedDocuments(before, after));
    const fresh = this.grantsIn(
      changed.map(([, part]) => part),
      true,
    );
    const old = this.grantsIn(
      changed.map(([part]) => part),
      false,
    );
    for (const name of unique([...old.keys(), ...fresh.keys()])) {
      const edit = { commit, before: old.get(name) ?? [], after: fresh.get(name) ?? [] };
      if (isDeepStrictEqual(edit.before, edit.after)) continue;
      getOrAdd(isOverride ? this.overrides : this.edits, name, () => []).push(edit);
    }
  }

  /** The changes of a grant, the newest first, and how it differs from them now. */
  of(name: string, value: unknown): { changes: GrantChange<Commit>[]; uncommitted: string[] } {
    const landingOf = ({ commit }: GrantEdit) => this.landings.get(commit.id);
    const changes: GrantChange<Commit>[] = [];
    const copies: unknown[] = [];
    let lastRead: unknown;
    for (const [id, edits] of [...groupBy(this.edits.get(name) ?? [], landingOf)].reverse()) {
      const [{ commit, before, after }] = edits;
      // A branch that took its own edit back changed nothing.
      if (commit.id !== id) continue;
      const previous = copies.at(-1);
      for (const gone of before) {
        const index = copies.findLastIndex((copy) => copy === gone || isDeepStrictEqual(copy, gone));
        copies.splice(index, 1);
      }
      copies.push(...after);
      const next = copies.at(-1);
      // One writer has every field, so there is no need to list those of a whole grant.
      const isWhole = edits.length === 1 && (previous === undefined) !== (next === undefined);
      const paths = isWhole ? [[]] : changedPaths(previous, next);
      if (paths.length === 0) continue;
      const kind = previous === undefined ? 'added' : next === undefined ? 'removed' : 'edited';
      const fields =
        next === undefined || lastRead === undefined
          ? undefined
          : describeEdit(lastRead, next, kind === 'edited' ? paths : undefined);
      const overrides = this.overrides.get(name)?.filter((each) => landingOf(each) === id) ?? [];
      changes.unshift({ kind, fields, landed: commit, ...creditFor(paths, next, edits, overrides) });
      lastRead = next ?? lastRead;
    }
    const isCommitted = copies.some((copy) => copy === value || isDeepStrictEqual(copy, value));
    const differences = (): string[] =>
      copies.length === 0 ? ['the whole grant'] : describeEdit(copies.at(-1), value);
    return { changes, uncommitted: isCommitted ? [] : differences() };
  }

  /** By name. Older commits will not need a List as this one left it, and each version of one is large. */
  private grantsIn(files: readonly Buffer[], isLastUse: boolean): Map<string, unknown[]> {
    const valuesOf = (text: string): unknown[] => {
      const values = getOrAdd(this.parsed, text, () =>
        fileFrom('', text).documents.map(({ value }) => value),
      );
      if (isLastUse && values.length > 1) this.parsed.delete(text);
      return values;
    };
    const values = files
      .filter(({ length }) => length > 0)
      .map((bytes) => decode(bytes).text)
      .flatMap((text) =>
        this.parsed.has(text)
          ? valuesOf(text)
          : [...splitDocuments(text)].flatMap((part) => valuesOf(part.text)),
      )
      .filter((value) => textAt(value, 'kind') === GRANT_KIND);
    return groupBy(values, (value) => textAt(value, 'metadata', 'name') ?? '');
  }
}

/** Who gave these fields the values in `landed`, and the merges before the first of `edits` that carried them. */
function creditFor(
  paths: readonly FieldPath[],
  landed: unknown,
  edits: readonly [GrantEdit, ...GrantEdit[]],
  overrides: readonly GrantEdit[],
): Pick<GrantChange<Commit>, 'written' | 'merged'> {
  const [landing] = edits;
  if (edits.length + overrides.length === 1) return { written: [{ commit: landing.commit }], merged: [] };
  const written = new Map<GrantEdit, string[]>();
  const merged = new Set<GrantEdit>();
  for (const path of paths) {
    const isSame = (left: unknown, right: unknown): boolean =>
      isDeepStrictEqual(valueAt(left, ...path), valueAt(right, ...path));
    const touches = ({ before, after }: GrantEdit): boolean => !isSame(before.at(-1), after.at(-1));
    const sets = (edit: GrantEdit): boolean => touches(edit) && isSame(edit.after.at(-1), landed);
    const setting = edits.filter(sets);
    // The oldest may be a merge, as one that resolves a conflict.
    const first = setting.findLast((edit) => edit !== landing) ?? overrides.findLast(sets) ?? setting[0];
    const writers = edits.filter((edit) => !edit.commit.isMerge && touches(edit));
    for (const edit of new Set(first ? [...writers, first] : writers))
      getOrAdd(written, edit, () => []).push(formatPath(path));
    for (const edit of setting) merged.add(edit);
  }
  const namesFields = [...written.values()].some(({ length }) => length < paths.length);
  return {
    written: [...edits, ...overrides]
      .filter((edit) => written.has(edit))
      .map((edit) => ({ commit: edit.commit, fields: namesFields ? written.get(edit) : undefined })),
    merged: edits
      .filter((edit) => edit !== landing && merged.has(edit) && !written.has(edit))
      .map(({ commit }) => commit),
  };
}

function changedPaths(
  before: unknown,
  after: unknown,
  path: FieldPath = [],
  found: FieldPath[] = [],
): FieldPath[] {
  const [old, fresh] = [before ?? {}, after ?? {}];
  const areMaps = before !== null && after !== null && isRecord(old) && isRecord(fresh);
  const keys = areMaps ? unique([...Object.keys(old), ...Object.keys(fresh)]) : [];
  if (keys.length === 0 && !isDeepStrictEqual(before, after)) found.push(path);
  for (const key of keys) {
    const [was, is] = [valueAt(before, key), valueAt(after, key)];
    if (was !== is) changedPaths(was, is, [...path, key], found);
  }
  return found;
}

function describeEdit(before: unknown, after: unknown, paths = changedPaths(before, after)): string[] {
  const show = (value: unknown): string =>
    value === undefined
      ? 'none'
      : truncate(
          typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value),
          LONGEST_VALUE,
        );
  return paths.map(
    (path) => `${formatPath(path)}: ${show(valueAt(before, ...path))} → ${show(valueAt(after, ...path))}`,
  );
}

/** Leaves out the documents that two versions of a file start and end with alike. */
function withoutSharedDocuments(before: Buffer, after: Buffer): [Buffer, Buffer] {
  const longestAlike = (take: (bytes: Buffer, length: number) => Buffer, most: number): number => {
    let length = 0;
    for (let step = most; step > 0; step >>= 1)
      while (length + step <= most && take(before, length + step).equals(take(after, length + step)))
        length += step;
    return length;
  };
  const separator = before.includes('\r\n') ? '\n---\r\n' : '\n---\n';
  if (!before.includes(separator)) return [before, after];
  const most = Math.min(before.length, after.length);
  const head = longestAlike((bytes, length) => bytes.subarray(0, length), most);
  const tail = longestAlike((bytes, length) => bytes.subarray(bytes.length - length), most - head);
  const start = before.subarray(0, head).lastIndexOf(separator) + 1;
  const next = before.indexOf(separator, before.length - tail);
  const dropped = next < 0 ? 0 : before.length - next - 1;
  return [before.subarray(start, before.length - dropped), after.subarray(start, after.length - dropped)];
}
