import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceFile } from '../../base/source.ts';
import { startGit } from '../../repo/git/git.ts';
import type { Commit } from './data.ts';
import { History, type FileChange } from './history.ts';

// Whatever a user's configuration could change about the output is spelt out.
const GIT_LOG = [
  ...['-c', 'core.quotePath=false', '-c', 'log.follow=false', 'log', '--first-parent', '--root'],
  ...['--format=commit %H%x00%ct%x00%D%x00%aN%x00%s', '--encoding=UTF-8', '--no-show-signature'],
  ...['--patch', '--diff-merges=first-parent', '--unified=0', '--inter-hunk-context=0', '--text'],
  ...['--full-index', '--no-renames', '--no-color', '--no-ext-diff', '--no-textconv', '--no-prefix'],
  ...['--relative', '--', 'grants'],
];
const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const NAME = /\bname["']?\s*:\s*["']?([-.\w]+)/g;

/** The history of the grants in a gitops directory, from one call to git, or why there is none. */
export async function readHistory(
  directory: string,
  files: readonly SourceFile[],
): Promise<History | string> {
  const history = new History(files, (file, blob) => isContentOf(directory, file, blob));
  const git = startGit(directory, GIT_LOG, { GIT_NO_LAZY_FETCH: '1' });
  const ended = new Promise((resolve) => git.once('error', resolve).once('close', resolve));
  const [status, errors] = await Promise.all([
    ended,
    text(git.stderr),
    readLog(git.stdout.setEncoding('utf8'), history),
  ]);
  if (status === 0) return history;
  if (status instanceof Error) return 'git could not be started';
  if (errors.includes('not a git repository')) return 'the directory is not in a git checkout';
  return `git log failed (${errors.trim().split('\n')[0] ?? ''})`;
}

async function readLog(chunks: AsyncIterable<string>, history: History): Promise<void> {
  let commit: Commit | undefined;
  let changes: FileChange[] = [];
  let rest = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      const change = changes.at(-1);
      if (line.startsWith('commit ')) {
        if (commit) history.add(commit, changes);
        [commit, changes] = [toCommit(line), []];
      } else if (line.startsWith('diff ')) {
        changes.push({
          path: '',
          isCreation: false,
          hunks: [],
          addedNames: new Set(),
          removedNames: new Set(),
        });
      } else if (change) readPatchLine(line, change);
    }
  }
  if (commit) history.add(commit, changes);
}

function toCommit(line: string): Commit {
  const [id = '', time, decorations = '', author = '', subject = ''] = line
    .slice('commit '.length)
    .split('\0');
  const isBoundary = decorations.split(', ').includes('grafted');
  return { id, author, subject, isBoundary, date: formatInstant(Number(time) * 1000) };
}

function readPatchLine(line: string, change: FileChange): void {
  const hunk = change.hunks.at(-1);
  if (line.startsWith('@@')) {
    const [, removed = 1, start, added = 1] = HUNK.exec(line) ?? [];
    change.hunks.push({
      start: Number(start),
      added: Number(added),
      removed: Number(removed),
      removesDocument: false,
    });
  } else if (hunk) {
    // Without its zero bytes, UTF-16 reads well enough to find a name.
    const content = line.replaceAll('\0', '');
    const isRemoved = line.startsWith('-');
    if (isRemoved && content.includes('apiVersion')) hunk.removesDocument = true;
    if (!content.includes('name') || /^.\s*#/.test(content)) return;
    for (const [, name = ''] of content.matchAll(NAME))
      (isRemoved ? change.removedNames : change.addedNames).add(name);
  } else if (line.startsWith('index ')) change.blob = /\.\.(\w+)/.exec(line)?.[1];
  else if (line === '--- /dev/null') change.isCreation = true;
  else if (/^(---|\+\+\+) (?!\/dev\/null)/.test(line)) change.path = toPath(line.slice(4));
}

/** Git ends a path that holds a space with a tab, and quotes one that holds a quote or a backslash. */
function toPath(written: string): string {
  const path = written.replace(/\t$/, '');
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}

/** A checkout may have CRLF where git stores LF. Only a file that is not plain UTF-8 is read again. */
function isContentOf(directory: string, file: SourceFile, blob: string): boolean {
  const hasId = (bytes: Buffer): boolean =>
    createHash(blob.length === 64 ? 'sha256' : 'sha1')
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest('hex') === blob;
  if (hasId(Buffer.from(file.text))) return true;
  const bytes = readFileSync(join(directory, file.path));
  return hasId(bytes) || hasId(Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'));
}
