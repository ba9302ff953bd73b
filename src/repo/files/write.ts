import { randomUUID } from 'node:crypto';
import { chmodSync, linkSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CommandError, EXIT } from '../../base/exit.ts';

const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS'];
const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

export class FileExistsError extends CommandError {
  constructor(path: string, advice = 'edit it, or remove it first') {
    super(`${path} exists: ${advice}`, EXIT.refused);
  }
}

/**
 * Writes a new file whole or not at all, with the directories above it. It never overwrites, and refuses
 * a link in the place of the file or of its directory.
 */
export function createFile(path: string, text: string): void {
  try {
    refuseLink(dirname(path), 'directory');
    mkdirSync(dirname(path), { recursive: true });
    writeBeside(path, text, 0o666, (draft) => moveIfFree(draft, path));
  } catch (error) {
    throw explain(error, path);
  }
}

/** Gives an existing file all of its new content or none of it, and keeps its mode. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  try {
    refuseLink(path, 'file');
    const mode = lstatSync(path).mode & 0o7777;
    writeBeside(path, content, mode, (draft) => {
      // The umask has narrowed the draft's mode.
      chmodSync(draft, mode);
      renameSync(draft, path);
    });
  } catch (error) {
    throw explain(error, path);
  }
}

function refuseLink(path: string, wanted: 'file' | 'directory'): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new CommandError(`${path} is a link: make it a plain ${wanted}`, EXIT.refused);
}

/** The draft has no manifest's extension, so nothing applies one that a crash leaves behind. */
function writeBeside(
  path: string,
  content: string | Uint8Array,
  mode: number,
  publish: (draft: string) => void,
): void {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, content, { flag: 'wx', mode, flush: true });
    publish(draft);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A hard link fails where the name is taken, which a rename does not. */
function moveIfFree(draft: string, path: string): void {
  try {
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') throw new FileExistsError(path);
    if (!NO_HARD_LINKS.includes(codeOf(error))) throw error;
    // On FAT and some shared folders, an empty file holds the name until the rename.
    if (lstatSync(path, { throwIfNoEntry: false })) throw new FileExistsError(path);
    writeFileSync(path, '', { flag: 'wx' });
    renameSync(draft, path);
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'unknown error';
}

function explain(error: unknown, path: string): CommandError {
  if (error instanceof CommandError) return error;
  const code = codeOf(error);
  const advice = NO_ROOM.includes(code)
    ? 'make room on the disk, and try again'
    : `check that ${dirname(path)} is a directory that you may write to`;
  return new CommandError(`cannot write ${path} (${code}): ${advice}`, EXIT.refused);
}
