import { join } from 'node:path';
import { chunks, unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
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
  '--no-optional-locks status --porcelain -z --no-renames --untracked-files=all --ignored --'.split(' ');
const RECORD = /\0\0(\w+)((?:\0[^\0]*){7})\0([^\0]*)/g;
/** The old and the new content of a file that is no submodule. */
const CHANGED_FILE = /^:(?!160000)\d+ (?!160000)\d+ (\w+) (\w+) \w\t"?(.*?)"?$/gm;
const NO_BLOB = /^0+$/;
/** Their files are held at once. */
const COMMITS_AT_A_TIME = 100;

class GitFailure extends Error {}

/** What git knows of a gitops directory. */
export interface GitRecord {
  readonly history: History;
  readonly head: string;
  readonly isShallow: boolean;
  readonly uncommitted: readonly string[];
}

/** The history of the grants, and which of the files in use differ from the last commit. Or why git cannot tell. */
export function readGitRecord({ directory, repository, facts: { settings } }: Workspace): GitRecord | string {
  const git = (args: readonly string[], input?: string, encoding?: BufferEncoding): string => {
    const { status, stdout, stderr, error } = runGit(directory, args, {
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
      for (const batch of chunks(log, COMMITS_AT_A_TIME)) {
        const ids = unique(batch.flatMap(({ blobs }) => blobs.flat())).filter((id) => !NO_BLOB.test(id));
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

    const sources = [...settings.policies, ...settings.workloads]
      .map((source) => source.replace(/^[^=/]*=/, ''))
      .filter((path) => isInRepository(join(directory, path), directory));
    const uncommitted = git([...STATUS, ...GITOPS_PATHS, ...sources])
      .split('\0')
      .map((line) => line.slice(3))
      .filter(isRead);
    return { history, head: git(HEAD).trim(), isShallow, uncommitted: unique(uncommitted) };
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

/** What `git cat-file --batch` prints, by id. */
function splitBlobs(output: string): Map<string, Buffer> {
  const blobs = new Map<string, Buffer>();
  for (let start = 0; start < output.length;) {
    const body = output.indexOf('\n', start) + 1;
    const [id = '', type, size] = output.slice(start, body - 1).split(' ');
    if (type !== 'blob') throw new GitFailure('this clone lacks the old files: clone it without --filter');
    blobs.set(id, Buffer.from(output.slice(body, body + Number(size)), 'latin1'));
    start = body + Number(size) + 1;
  }
  return blobs;
}
