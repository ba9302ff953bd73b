import { join } from 'node:path';
import type { CatalogFile } from '../repo/catalog/plan.ts';
import { createFile, replaceFile } from '../repo/files/write.ts';
import { displayPath } from './workspace.ts';

/** Writes each file whole or not at all, and returns the paths to show. */
export function writeCatalogFiles(
  directory: string,
  files: readonly CatalogFile[],
  { dryRun = false } = {},
): string[] {
  return files.map(({ path, text, isNew }) => {
    const shown = displayPath(join(directory, path));
    if (!dryRun) (isNew ? createFile : replaceFile)(shown, text);
    return shown;
  });
}
