import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath, type Workspace } from '../cli/workspace.ts';
import { CommandError, EXIT } from '../exit.ts';

/** Never overwrites, and never writes through a link. Returns the path to show. */
export function createGrantFile({ directory, repository }: Workspace, file: string, text: string): string {
  const path = displayPath(join(directory, file));
  // The reader lists a directory only when it is a link or closed to us.
  if (repository.grants.some((other) => other.path === dirname(file))) {
    throw new CommandError(
      `${dirname(path)} is a link or cannot be read: make it a plain directory`,
      EXIT.refused,
    );
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
    return path;
  } catch (error) {
    const { code = 'unknown error', syscall } = error as NodeJS.ErrnoException;
    const message =
      code === 'EEXIST' && syscall === 'open'
        ? `${path} exists: edit it, or choose another name with --name`
        : `cannot write ${path} (${code}): check that ${dirname(path)} is a directory that you may write to`;
    throw new CommandError(message, EXIT.refused);
  }
}
