import { posix } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { withResources } from '../edits.ts';
import { followKustomizations } from '../review/listing.ts';
import { listedPaths, type RepositoryFile } from './directory.ts';

/** The kustomizations among `files` that change, so that they lead to the `added` files and not to the `removed`. */
export function relist(
  files: readonly RepositoryFile[],
  removed: ReadonlySet<string>,
  added: readonly string[] = [],
): SourceFile[] {
  const { listerOf } = followKustomizations(files);
  const listed = new Set(files.flatMap(listedPaths));
  const additions = groupBy(
    added.filter((path) => !listed.has(path)),
    listerOf,
  );
  return files.flatMap((file) => {
    const directory = posix.dirname(file.path);
    const own = additions.get(file)?.map((path) => posix.relative(directory, path)) ?? [];
    if (own.length === 0 && !listedPaths(file).some((path) => removed.has(path))) return [];
    return withResources(file, own, (resource) => removed.has(posix.join(directory, resource)));
  });
}
