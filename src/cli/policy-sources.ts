import { existsSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import type { PolicyFile, SourceFile } from '../document/source.ts';
import { quote } from '../document/text.ts';
import { CommandError, EXIT } from '../exit.ts';
import { readPolicyFiles, type PolicySource } from '../gitops/policy-files.ts';
import { withProgress } from './terminal.ts';
import { displayPath, type Workspace } from './workspace.ts';

function sourceOf(location: string): PolicySource {
  return { location, shownAs: displayPath(location) || '.' };
}

export function openPolicies(paths: readonly string[], namespace?: string): PolicyFile[] {
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) {
    const message = `${quote(missing)} does not exist: name a directory or a file of CiliumNetworkPolicies`;
    throw new CommandError(message, EXIT.usage);
  }
  return withProgress('Reading policies', (onProgress) =>
    readPolicyFiles(paths.map(sourceOf), namespace, onProgress),
  );
}

/** The same policies as the base has them, under the head's paths. */
export function openBasePolicies(
  paths: readonly string[],
  root: string,
  head: Workspace,
  base: Workspace,
): SourceFile[] {
  const sources = paths.flatMap((path) => {
    const location = resolve(base.directory, relative(head.directory, path));
    if (existsSync(location)) return [{ ...sourceOf(path), location }];
    // With no counterpart, the change added it, unless it lies outside what is being checked.
    return relative(root, path).split(sep)[0] === '..' ? [sourceOf(path)] : [];
  });
  return readPolicyFiles(sources);
}
