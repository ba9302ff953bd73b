import { getOrAdd } from '../../base/collections.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { recordAt, textAt } from '../../base/value.ts';
import type { Commit } from './data.ts';

const NO_CONTENT = /^\s*(#|$)/;

interface Hunk {
  /** In the newer version. When no line is added, the line above those removed. */
  readonly start: number;
  readonly added: number;
  readonly removed: number;
  removesDocument: boolean;
}

/** What one commit did to one file. */
export interface FileChange {
  path: string;
  /** The id of the new content. */
  blob?: string;
  isCreation: boolean;
  readonly hunks: Hunk[];
  /** The values of the `name` fields in the lines added and removed. */
  readonly addedNames: Set<string>;
  readonly removedNames: Set<string>;
}

interface GrantHistory {
  /** Absent for a grant that is not committed. */
  added?: Commit;
  /** Absent while its file differs from the last commit. */
  changed?: Commit;
}

interface LineSpan {
  readonly history: GrantHistory;
  readonly first: number;
  readonly last: number;
}

/**
 * Takes commits from the newest back. A grant is followed by its name, from file to file, to the commit
 * that added it, and by its lines to the last one that changed it. So grants may share a file.
 */
export class History {
  /** The newest commit that touched a grant. */
  latest?: Commit;
  readonly grants = new Map<SourceDocument, GrantHistory>();
  private readonly unseen: Map<string, SourceFile>;
  /** By file: the grants whose last change, and whose first commit, are still to come. */
  private readonly awaitingChange = new Map<string, LineSpan[]>();
  private readonly awaitingAddition = new Map<string, Map<string, GrantHistory>>();

  constructor(
    files: readonly SourceFile[],
    private readonly isContentOf: (file: SourceFile, blob: string) => boolean,
  ) {
    this.unseen = new Map(files.map((file) => [file.path, file]));
  }

  add(commit: Commit, changes: readonly FileChange[]): void {
    this.latest ??= commit;
    for (const change of changes) this.startFollowing(change);
    for (const change of changes) this.followLines(commit, change);

    const formerFiles = new Map(
      changes.flatMap(({ path, removedNames }) => [...removedNames].map((name) => [name, path] as const)),
    );
    for (const { path, addedNames, removedNames, isCreation } of changes) {
      const waiting = this.awaitingAddition.get(path);
      for (const name of isCreation ? [...(waiting?.keys() ?? [])] : addedNames) {
        const history = waiting?.get(name);
        if (!waiting || !history || removedNames.has(name)) continue;
        waiting.delete(name);
        const former = formerFiles.get(name);
        if (former !== undefined) this.waitingIn(former).set(name, history);
        else if (addedNames.has(name) || history.changed) history.added = commit;
      }
    }
  }

  private waitingIn(path: string): Map<string, GrantHistory> {
    return getOrAdd(this.awaitingAddition, path, () => new Map<string, GrantHistory>());
  }

  private startFollowing({ path, blob }: FileChange): void {
    const file = this.unseen.get(path);
    if (!file || blob === undefined) return;
    this.unseen.delete(path);
    const spans = linesOf(file).map(({ document, first, last }) => {
      const history = {};
      this.grants.set(document, history);
      this.waitingIn(path).set(textAt(document.value, 'metadata', 'name') ?? '', history);
      return { history, first, last };
    });
    if (this.isContentOf(file, blob)) this.awaitingChange.set(path, spans);
  }

  private followLines(commit: Commit, { path, hunks }: FileChange): void {
    const spans = this.awaitingChange.get(path);
    if (!spans) return;
    // Spans and hunks are both in file order, so one pass moves each span to the older version's lines.
    let [next, shift] = [0, 0];
    const untouched = spans.flatMap((span) => {
      let hunk = hunks[next];
      for (; hunk && lastLineOf(hunk) < span.first; hunk = hunks[++next]) shift += hunk.removed - hunk.added;
      const isNeighbourGone = hunk?.added === 0 && hunk.removesDocument;
      if (!hunk || hunk.start > span.last || isNeighbourGone)
        return [{ ...span, first: span.first + shift, last: span.last + shift }];
      span.history.changed = commit;
      return [];
    });
    this.awaitingChange.set(path, untouched);
  }
}

function indentOf(line = ''): number {
  return line.search(/\S/);
}

function lastLineOf({ start, added }: Hunk): number {
  return start + Math.max(0, added - 1);
}

/** A span leaves out the lines that every document starts with: a diff may give those to either neighbour. */
function linesOf({ documents, text }: SourceFile) {
  if (documents.length === 1) return documents.map((document) => ({ document, first: 0, last: Infinity }));
  const lines = text.split('\n');
  return documents.map((document, index) => {
    const fields = Object.keys(recordAt(document.value, 'metadata')).map((key) => ['metadata', key]);
    const first = [...fields, ['spec']].reduce(
      (least, path) => Math.min(least, document.lineOf(path)),
      Infinity,
    );
    let last = Math.max(first, (documents[index + 1]?.lineOf([]) ?? lines.length + 1) - 1);
    // Comments, separators and closing brackets lie between two documents, and belong to neither.
    const depth = indentOf(lines[document.lineOf(['spec']) - 1]);
    const isBetween = (line = ''): boolean =>
      NO_CONTENT.test(line) || line.startsWith('---') || indentOf(line) < depth;
    while (last > first && isBetween(lines[last - 1])) last -= 1;
    return { document, first, last };
  });
}
