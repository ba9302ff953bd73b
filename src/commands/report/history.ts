import { isDeepStrictEqual } from 'node:util';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { truncate } from '../../base/text.ts';
import { formatPath, isRecord, textAt, valueAt, type FieldPath } from '../../base/value.ts';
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
  add(commit: Commit, oldFiles: readonly Buffer[], newFiles: readonly Buffer[]): void {
    const [old, fresh] = [this.grantsIn(oldFiles), this.grantsIn(newFiles)];
    for (const name of unique([...old.keys(), ...fresh.keys()])) {
      const [before, after] = [old.get(name), fresh.get(name)];
      if (!isDeepStrictEqual(before, after))
        getOrAdd(this.edits, name, () => []).push({ commit, before, after });
    }
  }

  /** The changes of a grant, from the newest back to the one that added it, and how it differs from them now. */
  of(name: string, value: unknown): { changes: Change<Commit>[]; uncommitted: string[] } {
    const byLanding = groupBy(this.edits.get(name) ?? [], ({ commit }) => this.landings.get(commit.id));
    const changes: Change<Commit>[] = [];
    let committed: unknown;
    for (const [id, [landing, ...others]] of byLanding) {
      // A branch that took its own edit back changed nothing.
      if (landing.commit.id !== id) continue;
      const { commit, before, after } = landing;
      if (after === undefined) break;
      committed ??= after;
      const own = others.filter((edit) => !edit.commit.isMerge);
      // A merge can make an edit of its own, as when it resolves a conflict.
      const isOwnEdit = !own.some((edit) => isDeepStrictEqual(edit.after, after));
      const written = [...(isOwnEdit ? [commit] : []), ...own.map((edit) => edit.commit)];
      changes.push({
        landed: commit,
        written,
        fields: before === undefined ? undefined : describeEdit(before, after),
      });
      if (before === undefined) break;
    }
    return { changes, uncommitted: committed === undefined ? [] : describeEdit(committed, value) };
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

function describeEdit(before: unknown, after: unknown, path: FieldPath = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (isRecord(before) && isRecord(after))
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      describeEdit(valueAt(before, key), valueAt(after, key), [...path, key]),
    );
  const show = (value: unknown): string =>
    value === undefined
      ? 'none'
      : truncate(
          typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value),
          LONGEST_VALUE,
        );
  return [`${formatPath(path)}: ${show(before)} → ${show(after)}`];
}
