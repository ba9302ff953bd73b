import { join, relative, resolve } from 'node:path';
import { groupBy, onlyIn, unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { MAX_FILE_BYTES } from '../../base/yaml/limits.ts';
import { GITOPS_PATHS } from '../../repo/files/repository.ts';
import { isManifestName } from '../../repo/files/walk.ts';
import { runGit } from '../../repo/git/git.ts';
import { isInRepository } from '../../repo/git/revision.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { Commit } from './data.ts';
import { History } from './history.ts';

// Whatever a user's configuration could change about the output is spelt out.
const RAW_CHANGES = [
  '--format=%x00%x00%H%x00%P%x00%aN%x00%at%x00%cN%x00%ct%x00%s%x00%(trailers:only,unfold)%x00',
  ...['--raw', '--no-abbrev', '--no-renames', '--no-color', '--encoding=UTF-8', '--no-show-signature'],
  ...['--', 'grants'],
];
const LOG = '-c log.follow=false log --full-history --topo-order --root --diff-merges=first-parent'.split(
  ' ',
);
const HEAD = 'log -1 --no-show-signature --no-color --format=%H%d HEAD --'.split(' ');
const STATUS =
  '--no-optional-locks status --porcelain -z --no-renames --untracked-files=all --ignored --ignore-submodules=none'.split(
    ' ',
  );
const LIST_INDEX = 'ls-files -v --stage --full-name -z'.split(' ');
const INDEX_ENTRY = /[^\t]+\t([^\0]+)\0/g;
const SUBMODULE = /^. 160000/;
/** Left out of a sparse checkout, or assumed unchanged. */
const UNWATCHED = /^[Sa-z]/;
const RECORD = /\0\0(\w+)((?:\0[^\0]*){7})\0([^\0]*)/g;
/** The old and the new content of a file that is no submodule. */
const CHANGED_FILE = /^:(?!160000)\d+ (?!160000)\d+ (\w+) (\w+) \w\t"?(.*?)"?$/gm;
const NO_BLOB = /^0+$/;
/** The files of several commits are held at once, up to about this size. */
const BATCH_BYTES = 16 * 2 ** 20;

class GitFailure extends Error {}

/** What git knows of a gitops directory. */
export interface GitRecord {
  readonly history: History;
  readonly head: string;
  readonly isShallow: boolean;
  readonly uncommitted: readonly string[];
  readonly submodules: readonly string[];
}

/** The history of the grants, and what differs from the last commit, or why git cannot tell. `named` are further sources. */
export function readGitRecord(
  { directory, repository, facts: { settings } }: Workspace,
  named: readonly string[],
): GitRecord | string {
  const git = (args: readonly string[], input?: string, encoding?: BufferEncoding): string => {
    const { status, stdout, stderr, error } = runGit(directory, ['-c', 'trailer.separators=:', ...args], {
      input,
      encoding,
      env: { GIT_NO_LAZY_FETCH: '1' },
    });
    if (status === 0) return stdout;
    if (error) throw new GitFailure('git could not be started');
    if (stderr.includes('not a git repository'))
      throw new GitFailure('the directory is not in a git checkout');
    throw new GitFailure(`git failed (${stderr.trim().split('\n')[0] ?? ''})`);
  };
  try {
    const isShallow = git(['rev-parse', '--is-shallow-repository']).trim() === 'true';
    const graph = git(['rev-list', '--parents', 'HEAD', '--']).trim().split('\n');
    const history = new History(
      repository.grants,
      graph.map((line) => line.split(' ')),
    );
    const present = repository.grants.map(({ path }) => path).filter((path) => !isManifestName(path));
    const isRead = (path: string): boolean =>
      isManifestName(path) || present.some((each) => path.endsWith(each));
    const addAll = (output: string, isOverride: boolean): void => {
      const log = [...output.matchAll(RECORD)].map(([, id = '', fields = '', changes = '']) => ({
        commit: toCommit(id, fields.split('\0').slice(1), isShallow, isOverride),
        blobs: [...changes.matchAll(CHANGED_FILE)]
          .filter(([, , , path = '']) => isRead(path))
          .map(([, before = '', after = '']) => [before, after] as const),
      }));
      const idsOf = (commits: typeof log): string[] =>
        unique(commits.flatMap(({ blobs }) => blobs.flat())).filter((id) => !NO_BLOB.test(id));
      const sizes = readSizes(git(['cat-file', '--batch-check'], asLines(idsOf(log))));
      let bytes = 0;
      const batches = groupBy(log, ({ blobs }) => {
        for (const id of blobs.flat()) bytes += sizes.get(id) ?? 0;
        return Math.floor(bytes / BATCH_BYTES);
      });
      for (const batch of batches.values()) {
        const ids = idsOf(batch).filter((id) => sizes.has(id));
        const contents = splitBlobs(git(['cat-file', '--batch'], asLines(ids), 'latin1'));
        const contentOf = (id: string): Buffer => contents.get(id) ?? Buffer.alloc(0);
        for (const { commit, blobs } of batch) {
          const files = blobs.map(([before, after]) => [contentOf(before), contentOf(after)] as const);
          history.add(commit, files, isOverride);
        }
      }
    };
    addAll(git([...LOG, ...RAW_CHANGES]), false);
    const merges = asLines(history.innerMerges.map((pair) => pair.join(' ')));
    addAll(git(['diff-tree', '--stdin', '-r', ...RAW_CHANGES], merges), true);

    const ofSettings = [...settings.policies, ...settings.workloads].map((source) =>
      join(directory, source.replace(/^[^=/]*=/, '')),
    );
    const sources = [...ofSettings, ...named];
    const inside = sources.filter((path) => path !== '-' && isInRepository(resolve(path), directory));
    const paths = ['--', ...GITOPS_PATHS, ...inside.map((path) => relative(directory, path) || '.')];
    const indexed = [...git([...LIST_INDEX, ...paths]).matchAll(INDEX_ENTRY)];
    const pathsIn = (pattern: RegExp): string[] =>
      indexed.flatMap(([entry, path = '']) => (pattern.test(entry) ? path : []));
    const submodules = pathsIn(SUBMODULE);
    const changed = git([...STATUS, ...paths])
      .split('\0')
      .map((line) => line.slice(3));
    const uncommitted = [
      ...[...changed, ...pathsIn(UNWATCHED)].filter((path) => isRead(path) || submodules.includes(path)),
      ...onlyIn(sources, inside).map((path) => (path === '-' ? 'standard input' : path)),
    ];
    return { history, head: git(HEAD).trim(), isShallow, uncommitted: unique(uncommitted), submodules };
  } catch (error) {
    if (error instanceof GitFailure) return error.message;
    throw error;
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
