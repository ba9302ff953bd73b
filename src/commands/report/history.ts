import { isDeepStrictEqual } from 'node:util';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { truncate } from '../../base/text.ts';
import { formatPath, isRecord, recordAt, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import { decode } from '../../base/yaml/decode.ts';
import { fileFrom } from '../../base/yaml/editor.ts';
import { MAX_FILE_BYTES } from '../../base/yaml/limits.ts';
import { splitDocuments } from '../../base/yaml/parse.ts';
import type { Change, Commit } from './data.ts';

const LONGEST_VALUE = 200;

/** What one commit did to one grant, against its first parent. A side is absent where the grant was. */
interface Edit {
  readonly commit: Commit;
  readonly before: unknown;
  readonly after: unknown;
}

/** Follows each grant by its name, and compares its values. So neither its file nor its lines matter. */
export class History {
  private readonly edits = new Map<string, Edit[]>();
  /** For each commit: the one on the branch's own line that brought it in. */
  private readonly landings = new Map<string, string>();
  /** By text. Most documents of a file are the same in its next version. */
  private readonly parsed: Map<string, unknown[]>;

  /** `graph` has each commit and then its parents, from the head on. */
  constructor(
    files: readonly SourceFile[],
    graph: readonly (readonly string[])[],
    readonly head: string,
    readonly isShallow: boolean,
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

  /** Takes commits from the newest back, each with the old and the new content of the files that it changed. */
  add(commit: Commit, files: readonly (readonly [Buffer, Buffer])[]): void {
    const changed = files.map(([before, after]) => withoutSharedDocuments(before, after));
    const [old, fresh] = [
      this.grantsIn(changed.map(([part]) => part)),
      this.grantsIn(changed.map(([, part]) => part)),
    ];
    for (const name of unique([...old.keys(), ...fresh.keys()])) {
      const [before, after] = [old.get(name), fresh.get(name)];
      if (!isDeepStrictEqual(before, after))
        getOrAdd(this.edits, name, () => []).push({ commit, before, after });
    }
  }

  /** The changes of a grant, the newest first, and how it differs from them now. */
  of(name: string, value: unknown): { changes: Change<Commit>[]; uncommitted: string[] } {
    const byLanding = groupBy(this.edits.get(name) ?? [], ({ commit }) => this.landings.get(commit.id));
    const changes: Change<Commit>[] = [];
    let committed: unknown;
    // A grant is in two files for a while where it is copied first, and deleted later.
    let copies = 0;
    for (const [id, edits] of [...byLanding].reverse()) {
      const [{ commit, before, after }] = edits;
      // A branch that took its own edit back changed nothing.
      if (commit.id !== id) continue;
      copies = Math.max(0, copies + Number(after !== undefined) - Number(before !== undefined));
      const next = copies > 0 ? (after ?? committed) : after;
      const paths = changedPaths(committed, next);
      const kind = committed === undefined ? 'added' : next === undefined ? 'removed' : 'edited';
      const fields = kind === 'edited' ? describeEdit(committed, next) : undefined;
      if (paths.length > 0) changes.unshift({ kind, fields, landed: commit, ...creditFor(paths, edits) });
      committed = next;
    }
    return {
      changes,
      uncommitted: committed === undefined ? ['the whole grant'] : describeEdit(committed, value),
    };
  }

  private grantsIn(files: readonly Buffer[]): Map<string, unknown> {
    const valuesOf = (text: string): unknown[] =>
      getOrAdd(this.parsed, text, () => fileFrom('', text).documents.map(({ value }) => value));
    const values = files
      .filter(({ length }) => length <= MAX_FILE_BYTES)
      .map((bytes) => decode(bytes).text)
      .flatMap(
        (text) => this.parsed.get(text) ?? [...splitDocuments(text)].flatMap((part) => valuesOf(part.text)),
      )
      .filter((value) => textAt(value, 'kind') === GRANT_KIND);
    return new Map(values.map((value) => [textAt(value, 'metadata', 'name') ?? '', value]));
  }
}

/** Who made these fields what the first of `edits` lands, and the other merges that brought them there. */
function creditFor(
  paths: readonly FieldPath[],
  edits: readonly [Edit, ...Edit[]],
): Pick<Change<Commit>, 'written' | 'merged'> {
  const [landing] = edits;
  const [written, merged] = [new Set<Edit | undefined>(), new Set<Edit>()];
  for (const path of paths) {
    const isSame = (left: unknown, right: unknown): boolean =>
      isDeepStrictEqual(valueAt(left, ...path), valueAt(right, ...path));
    const touching = edits.filter(({ before, after }) => !isSame(before, after));
    const setting = touching.filter(({ after }) => isSame(after, landing.after));
    for (const edit of touching) if (!edit.commit.isMerge) written.add(edit);
    // The oldest may be a merge, as one that resolves a conflict.
    written.add(setting.at(-1));
    for (const edit of setting) merged.add(edit);
  }
  const commitsOf = (holds: (edit: Edit) => boolean): Commit[] =>
    edits.filter(holds).map(({ commit }) => commit);
  return {
    written: commitsOf((edit) => written.has(edit)),
    merged: commitsOf((edit) => edit !== landing && merged.has(edit) && !written.has(edit)),
  };
}

function changedPaths(before: unknown, after: unknown, path: FieldPath = []): FieldPath[] {
  if (before === after) return [];
  const areMaps = [before, after].every((each) => each === undefined || isRecord(each));
  const keys = areMaps ? unique([before, after].flatMap((each) => Object.keys(recordAt(each)))) : [];
  if (keys.length === 0) return isDeepStrictEqual(before, after) ? [] : [path];
  return keys.flatMap((key) => changedPaths(valueAt(before, key), valueAt(after, key), [...path, key]));
}

function describeEdit(before: unknown, after: unknown): string[] {
  const show = (value: unknown): string =>
    value === undefined
      ? 'none'
      : truncate(
          typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value),
          LONGEST_VALUE,
        );
  return changedPaths(before, after).map(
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
