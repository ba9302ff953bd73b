import { unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceFile } from '../../base/source.ts';
import { isManifestName } from '../../repo/files/walk.ts';
import { runGit } from '../../repo/git/git.ts';
import type { Commit } from './data.ts';
import { History } from './history.ts';

// Whatever a user's configuration could change about the output is spelt out.
const GIT_LOG = [
  ...['-c', 'log.follow=false', 'log', '--full-history', '--topo-order', '--root', '--no-show-signature'],
  '--format=%x00%x00%H%x00%P%x00%aN%x00%at%x00%cN%x00%ct%x00%s%x00%(trailers:only,unfold)%x00',
  ...['--raw', '--no-abbrev', '--no-renames', '--diff-merges=first-parent', '--no-color', '--encoding=UTF-8'],
  ...['--', 'grants'],
];
const RECORD = /\0\0(\w+)((?:\0[^\0]*){7})\0([^\0]*)/g;
/** The old and the new content of a file that is no submodule. */
const CHANGED_FILE = /^:(?!160000)\d+ (?!160000)\d+ (\w+) (\w+) \w\t"?(.*?)"?$/gm;
const NO_BLOB = /^0+$/;
/** Their files are held at once. */
const COMMITS_AT_A_TIME = 100;

class GitFailure extends Error {}

/** The history of the grants in a gitops directory, or why there is none. */
export function readHistory(directory: string, files: readonly SourceFile[]): History | string {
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
    const head = git([
      'log',
      '-1',
      '--no-show-signature',
      '--no-color',
      '--format=%H%d',
      'HEAD',
      '--',
    ]).trim();
    const history = new History(
      files,
      graph.map((line) => line.split(' ')),
      head,
      isShallow,
    );
    const present = files.map(({ path }) => path).filter((path) => !isManifestName(path));
    const log = [...git(GIT_LOG).matchAll(RECORD)].map(([, id = '', fields = '', changes = '']) => ({
      commit: toCommit(id, fields.split('\0').slice(1), isShallow),
      blobs: [...changes.matchAll(CHANGED_FILE)]
        .filter(([, , , path = '']) => isManifestName(path) || present.some((each) => path.endsWith(each)))
        .map(([, before = '', after = '']) => [before, after] as const),
    }));
    for (let start = 0; start < log.length; start += COMMITS_AT_A_TIME) {
      const batch = log.slice(start, start + COMMITS_AT_A_TIME);
      const ids = unique(batch.flatMap(({ blobs }) => blobs.flat())).filter((id) => !NO_BLOB.test(id));
      const contents = splitBlobs(
        git(['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''), 'latin1'),
      );
      const contentOf = (id: string): Buffer => contents.get(id) ?? Buffer.alloc(0);
      for (const { commit, blobs } of batch) {
        history.add(
          commit,
          blobs.map(([before, after]) => [contentOf(before), contentOf(after)]),
        );
      }
    }
    return history;
  } catch (error) {
    if (error instanceof GitFailure) return error.message;
    throw error;
  }
}

function toCommit(id: string, fields: readonly string[], isShallow: boolean): Commit {
  const [parents = '', author = '', written, committer = '', committed, subject = '', trailers = ''] = fields;
  return {
    id,
    subject,
    author,
    written: formatInstant(Number(written) * 1000),
    committer,
    committed: formatInstant(Number(committed) * 1000),
    trailers: trailers.split('\n').filter((line) => /^[-\w]+-by:/i.test(line)),
    isMerge: parents.includes(' '),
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
