import { groupBy, unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceFile } from '../../base/source.ts';
import { MAX_FILE_BYTES } from '../../base/yaml/limits.ts';
import type { Commit } from './data.ts';
import { GitFailure, type Git } from './git.ts';
import { History } from './history.ts';

// Whatever a user's configuration could change about the output is spelt out.
const RAW_CHANGES = [
  '--format=%x00%x00%H%x00%P%x00%aN%x00%at%x00%cN%x00%ct%x00%s%x00%(trailers:only,unfold)%x00',
  ...['--raw', '--no-abbrev', '--no-renames', '--no-color', '--encoding=UTF-8', '--no-show-signature'],
  ...['--', 'grants'],
];
const LOG = ['log', '--full-history', '--topo-order', '--root', '--diff-merges=first-parent'];
const RECORD = /\0\0(\w+)((?:\0[^\0]*){7})\0([^\0]*)/g;
/** The old and the new content of a file that is no submodule. */
const CHANGED_FILE = /^:(?!160000)\d+ (?!160000)\d+ (\w+) (\w+) \w\t"?(.*?)"?$/gm;
const NO_BLOB = /^0+$/;
/** The files of several commits are held at once, up to about this size. */
const BATCH_BYTES = 16 * 2 ** 20;

/** A commit, with the old and the new blob of each file that it changed. */
interface LoggedCommit {
  readonly commit: Commit;
  readonly blobs: readonly (readonly [string, string])[];
}

/** `files` are the grants' files as they are now, and `isRead` tells which paths could be such a file. */
export function readHistory(
  git: Git,
  files: readonly SourceFile[],
  isRead: (path: string) => boolean,
  isShallow: boolean,
): History {
  const graph = git(['rev-list', '--parents', 'HEAD', '--']).trim().split('\n');
  const history = new History(
    files,
    graph.map((line) => line.split(' ')),
  );
  const addAll = (output: string, isOverride: boolean): void => {
    const log = [...output.matchAll(RECORD)].map(([, id = '', fields = '', changes = '']) => ({
      commit: toCommit(id, fields.split('\0').slice(1), isShallow, isOverride),
      blobs: [...changes.matchAll(CHANGED_FILE)]
        .filter(([, , , path = '']) => isRead(path))
        .map(([, before = '', after = '']) => [before, after] as const),
    }));
    for (const { commit, contents } of withContents(git, log)) history.add(commit, contents, isOverride);
  };
  addAll(git([...LOG, ...RAW_CHANGES]), false);
  const merges = asLines(history.innerMerges.map((pair) => pair.join(' ')));
  addAll(git(['diff-tree', '--stdin', '-r', ...RAW_CHANGES], merges), true);
  return history;
}

function* withContents(git: Git, log: readonly LoggedCommit[]) {
  const idsOf = (commits: readonly LoggedCommit[]): string[] =>
    unique(commits.flatMap(({ blobs }) => blobs.flat())).filter((id) => !NO_BLOB.test(id));
  const sizes = readSizes(git(['cat-file', '--batch-check'], asLines(idsOf(log))));
  let bytes = 0;
  const batches = groupBy(log, ({ blobs }) => {
    for (const id of blobs.flat()) bytes += sizes.get(id) ?? 0;
    return Math.floor(bytes / BATCH_BYTES);
  });
  for (const batch of batches.values()) {
    const ids = idsOf(batch).filter((id) => sizes.has(id));
    const byId = splitBlobs(git(['cat-file', '--batch'], asLines(ids), 'latin1'));
    const contentOf = (id: string): Buffer => byId.get(id) ?? Buffer.alloc(0);
    for (const { commit, blobs } of batch)
      yield {
        commit,
        contents: blobs.map(([before, after]) => [contentOf(before), contentOf(after)] as const),
      };
  }
}

function asLines(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join('');
}

function toCommit(id: string, fields: readonly string[], isShallow: boolean, isMerge: boolean): Commit {
  const [parents = '', author = '', written, committer = '', committed, subject = '', trailers = ''] = fields;
  return {
    id,
    subject,
    author,
    written: formatInstant(Number(written) * 1000),
    committer,
    committed: formatInstant(Number(committed) * 1000),
    trailers: trailers.split('\n').filter((line) => /^[-\w]+-by:/i.test(line)),
    isMerge: isMerge || parents.includes(' '),
    isBoundary: isShallow && parents === '',
  };
}

/** What `git cat-file --batch-check` prints, by id. A file over the limit is left out, as unreadable. */
function readSizes(output: string): Map<string, number> {
  if (output.includes(' missing\n'))
    throw new GitFailure('this clone lacks the old files: clone it without --filter');
  const sizes = [...output.matchAll(/^(\w+) blob (\d+)$/gm)].map(
    ([, id = '', size]) => [id, Number(size)] as const,
  );
  return new Map(sizes.filter(([, size]) => size <= MAX_FILE_BYTES));
}

/** What `git cat-file --batch` prints, by id. */
function splitBlobs(output: string): Map<string, Buffer> {
  const blobs = new Map<string, Buffer>();
  for (let start = 0; start < output.length;) {
    const body = output.indexOf('\n', start) + 1;
    const [id = '', , size] = output.slice(start, body - 1).split(' ');
    blobs.set(id, Buffer.from(output.slice(body, body + Number(size)), 'latin1'));
    start = body + Number(size) + 1;
  }
  return blobs;
}
