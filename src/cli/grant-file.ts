import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CommandError, EXIT } from '../base/exit.ts';
import type { SourceFile } from '../base/source.ts';
import { encodeLike } from '../base/yaml/editor.ts';
import { createFile, FileExistsError, replaceFile } from '../repo/files/write.ts';
import type { Checkout } from '../repo/workspace.ts';
import { displayPath } from './workspace.ts';

/** Never overwrites, and never writes through a link. Returns the path to show. */
export function createGrantFile({ directory, repository }: Checkout, file: string, text: string): string {
  const path = displayPath(join(directory, file));
  // The reader lists a directory only when it is a link or closed to us.
  if (repository.grants.some((other) => other.path === dirname(file))) {
    throw new CommandError(
      `${dirname(path)} is a link or cannot be read: make it a plain directory`,
      EXIT.refused,
    );
  }
  try {
    createFile(path, text);
    return path;
  } catch (error) {
    if (!(error instanceof FileExistsError)) throw error;
    throw new FileExistsError(path, 'edit it, or choose another name with --name');
  }
}

/** Keeps the file's encoding, and any edit that was made since it was read. */
export function rewriteGrantFile({ directory }: Checkout, file: SourceFile, text: string): void {
  const path = displayPath(join(directory, file.path));
  const bytes = existsSync(path) ? encodeLike(readFileSync(path), file.text, text) : undefined;
  if (!bytes) throw new CommandError(`${path} changed while it was being edited: try again`, EXIT.refused);
  replaceFile(path, bytes);
}
