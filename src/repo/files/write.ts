import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CommandError, refusalError } from '../../base/exit.ts';
import { encodeLike } from '../../base/yaml/decode.ts';
import { codeOf } from './read-file.ts';

const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS'];
const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A new file, new text for one, or its deletion. */
export interface Write {
  /** From the gitops directory. */
  readonly path: string;
  /** Absent to delete it. */
  readonly text?: string;
  /** The text that was read from it. Absent for a new file. */
  readonly replaces?: string;
}

/** A write whose content is on the disk, beside its file. */
interface StagedWrite {
  readonly publish: () => void;
  readonly undo: () => void;
}

/** Makes all of the writes or none. It never overwrites a file, or an edit that was made since one was read. */
export function apply(directory: string, writes: readonly Write[]): void {
  const temporary = new Set<string>();
  const published: StagedWrite[] = [];
  let path = directory;
  // With a listener, a signal waits for this to end, and leaves no lock or half of a change.
  const wait = (): void => undefined;
  for (const signal of SIGNALS) process.on(signal, wait);
  try {
    const staged = writes.map(({ text, replaces, ...write }) => {
      path = join(directory, write.path);
      const steps =
        replaces === undefined
          ? stageNew(path, text ?? '', temporary)
          : stageEdit(path, replaces, text, temporary);
      return { ...steps, path };
    });
    for (const write of staged) {
      path = write.path;
      write.publish();
      published.push(write);
    }
  } catch (error) {
    for (const { undo } of published.reverse()) undo();
    throw explain(error, path);
  } finally {
    for (const each of temporary) rmSync(each, { force: true });
    for (const signal of SIGNALS) process.off(signal, wait);
  }
}

/** The temporary file has no manifest's extension, so nothing applies one that a crash leaves behind. */
function stageNew(path: string, text: string, temporary: Set<string>): StagedWrite {
  refuseLink(dirname(path), 'directory');
  mkdirSync(dirname(path), { recursive: true });
  const staged = join(dirname(path), `.${randomUUID()}.tmp`);
  temporary.add(staged);
  writeFileSync(staged, text, { flag: 'wx', flush: true });
  return { publish: () => moveIfFree(staged, path), undo: () => rmSync(path, { force: true }) };
}

/** Under a lock, so that of two commands at once the second sees the first one's edit. It keeps the mode and encoding. */
function stageEdit(
  path: string,
  before: string,
  after: string | undefined,
  temporary: Set<string>,
): StagedWrite {
  refuseLink(path, 'file');
  const lock = join(dirname(path), `.${basename(path)}.lock`);
  try {
    writeFileSync(lock, '', { flag: 'wx' });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw refusalError(
      `${path} is being edited by another command: try again, or if none is running, delete ${lock} and every other .*.lock and .*.tmp that it left`,
    );
  }
  temporary.add(lock);
  const old = readFileSync(path);
  const bytes = encodeLike(old, before, after ?? '');
  if (!bytes) throw refusalError(`${path} changed while it was being edited: try again`);
  const staged = join(dirname(path), `.${randomUUID()}.tmp`);
  temporary.add(staged);
  if (after === undefined)
    return { publish: () => renameSync(path, staged), undo: () => renameSync(staged, path) };
  writeFileSync(staged, bytes, { flag: 'wx', mode: 0o600, flush: true });
  chmodSync(staged, lstatSync(path).mode & 0o7777);
  return { publish: () => renameSync(staged, path), undo: () => writeFileSync(path, old) };
}

function refuseLink(path: string, wanted: 'file' | 'directory'): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw refusalError(`${path} is a link: make it a plain ${wanted}`);
}

/** A hard link fails where the name is taken, which a rename does not. */
function moveIfFree(staged: string, path: string): void {
  try {
    linkSync(staged, path);
  } catch (error) {
    if (!NO_HARD_LINKS.includes(codeOf(error))) throw error;
    // On FAT and some shared folders, an empty file holds the name until the rename.
    writeFileSync(path, '', { flag: 'wx' });
    renameSync(staged, path);
  }
}

function explain(error: unknown, path: string): CommandError {
  if (error instanceof CommandError) return error;
  const code = codeOf(error);
  if (code === 'EEXIST' && lstatSync(dirname(path)).isDirectory())
    return refusalError(`${path} exists: edit it, or remove it first`);
  const advice = NO_ROOM.includes(code)
    ? 'make room on the disk, and try again'
    : `check that ${dirname(path)} is a directory that you may write to`;
  return refusalError(`cannot write ${path} (${code}): ${advice}`);
}
