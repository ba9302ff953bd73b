import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { faultsOf } from '../api/finding.ts';
import { isName } from '../api/service.ts';
import { BASELINES, type Settings } from '../api/settings.ts';
import { unique } from '../base/collections.ts';
import { usageError } from '../base/exit.ts';
import type { PolicyFile } from '../base/source.ts';
import { quote } from '../base/text.ts';
import { Network, type NetworkInput } from '../network/network.ts';
import { withoutRendered } from '../network/policies/read.ts';
import { unreadAmong } from '../network/workloads/gaps.ts';
import { readWorkloads, type Workloads } from '../network/workloads/read.ts';
import { placeFile, readPolicyFiles, type PolicySource } from '../repo/files/policy-files.ts';
import { readStream, SOURCE_LIMITS } from '../repo/files/read-file.ts';
import { pathFrom } from '../repo/files/walk.ts';
import { isInRepository } from '../repo/git/revision.ts';
import type { NetworkFiles } from '../repo/network-files.ts';
import type { Workspace } from '../repo/workspace.ts';
import { noteFindings, notePolicies } from './notes.ts';
import type { SharedOptions } from './options.ts';
import { withProgress } from './terminal.ts';
import type { Version } from './version.ts';
import { displayPath } from './workspace.ts';

const STDIN = '-';
const STDIN_PATH = '<stdin>';
const NAMESPACED = /^([^=/]*)=(.*)$/s;

/** Completes the help of an argument or option that takes a source. */
export const SOURCE_HELP = 'a file, a directory, - for standard input, or NAMESPACE=PATH';

/** The manifests that the user named, with each document in the namespace that it is applied to. */
export async function openSources(
  sources: readonly string[],
  defaultNamespace?: string,
  more: readonly PolicySource[] = [],
): Promise<PolicyFile[]> {
  const parsed = unique(sources).map(parseSource);
  const [piped, ...alsoPiped] = parsed.filter(({ location }) => location === STDIN);
  if (alsoPiped.length > 0) throw usageError(READ_ONCE);
  const files = withProgress('Reading manifests', (onProgress) =>
    readPolicyFiles([...parsed.filter((source) => source !== piped), ...more], {
      defaultNamespace,
      onProgress,
    }),
  );
  return piped ? [...files, placeFile(await readStdin(), piped.namespace ?? defaultNamespace)] : files;
}

export type SourceOptions = Pick<SharedOptions, keyof NetworkFiles>;

export async function openNetworkFiles(
  options: SourceOptions,
  settings: Settings,
  directory: string,
): Promise<NetworkFiles> {
  const open = (kind: keyof NetworkFiles) =>
    openSources(options[kind] ?? [], undefined, sourcesInSettings(settings[kind], directory));
  return { policies: refuseEmpty(await open('policies'), options), workloads: await open('workloads') };
}

/** A failed `kustomize build > all.yaml` leaves an empty file, which is not "no policies". */
export function refuseEmpty(
  files: readonly PolicyFile[],
  { policies = [] }: SourceOptions,
): readonly PolicyFile[] {
  const named = new Set(policies.map((source) => resolve(parseSource(source).location)));
  const empty = files.find((file) => isBlank(file) && named.has(resolve(file.path)));
  if (empty)
    throw usageError(`${quote(empty.path)} is empty: check the command that wrote it, or leave it out`);
  return files;
}

function isBlank({ text, faults }: PolicyFile): boolean {
  return text.trim() === '' && faults.length === 0;
}

/** The same as another version has them, under the paths of `directory`. Standard input is left out. */
export function readNetworkFilesIn(
  version: Version,
  options: SourceOptions,
  settings: Settings,
  directory: string,
): NetworkFiles {
  const read = (kind: keyof NetworkFiles): PolicyFile[] => {
    const counterparts = (options[kind] ?? []).map(parseSource).flatMap((source) => {
      const location = source.location === STDIN ? undefined : version.counterpartOf(source.location);
      return location === undefined ? [] : [{ ...source, location }];
    });
    return readPolicyFiles(
      [...counterparts, ...sourcesInSettings(settings[kind], directory, version)],
      version,
    );
  };
  return { policies: read('policies'), workloads: read('workloads') };
}

/** Whether a source has no history, as standard input and a rendered file have none. */
export function isUnversioned(source: string, version: Version): boolean {
  const { location } = parseSource(source);
  return location === STDIN || version.isUntracked(location);
}

/** The files that come from such sources. Both sides of a change are judged with them. */
export function unversionedAmong(
  files: NetworkFiles,
  options: SourceOptions,
  version: Version,
): NetworkFiles {
  const among = (kind: keyof NetworkFiles): PolicyFile[] => {
    const tops = (options[kind] ?? [])
      .filter((source) => isUnversioned(source, version))
      .map(parseSource)
      .map(({ location, shownAs }) => (location === STDIN ? STDIN_PATH : shownAs));
    return files[kind].filter(({ path }) => tops.some((top) => `${path}/`.startsWith(posix.join(top, '/'))));
  };
  return { policies: among('policies'), workloads: among('workloads') };
}

function sourcesInSettings(sources: readonly string[], directory: string, version?: Version): PolicySource[] {
  return sources.flatMap((source): PolicySource | PolicySource[] => {
    const { namespace, path } = splitSource(source);
    const here = pathFrom(directory, path);
    const location = version ? version.locate(path) : here;
    const shownAs = displayPath(here) || '.';
    const refuse = (why: string) => [
      { location: shownAs, shownAs, fault: `the settings name this source, but it ${why}` },
    ];
    if (!isInRepository(here, directory))
      return refuse('is outside the repository: move it in, or give it with an option');
    if (location !== undefined && existsSync(location)) return { location, namespace, shownAs };
    // Git keeps no empty directory.
    return path === BASELINES ? [] : refuse('does not exist: correct its path, or remove it');
  });
}

export function namesPolicies(options: SourceOptions, settings: Settings): boolean {
  return options.policies !== undefined || settings.policies.length > 0;
}

/** The network that a command judges by. A namespace of which the settings' sources show nothing is as if none were given. */
export async function openNetwork(
  { entries, facts, directory }: Workspace,
  options: SourceOptions,
  { keepsRendered = false } = {},
): Promise<NetworkInput & { readonly files: NetworkFiles; readonly workloads: Workloads }> {
  const files = await openNetworkFiles(options, facts.settings, directory);
  const hasPolicies = namesPolicies(options, facts.settings);
  const policies = keepsRendered ? files.policies : withoutRendered(files.policies);
  noteFindings({ display: String }, faultsOf(unreadAmong(files.workloads)), 'is not judged as written');
  return {
    files,
    entries,
    policies: hasPolicies ? policies : undefined,
    workloads: readWorkloads(files.workloads),
    cilium: facts.settings,
    assumesDeny: hasPolicies && !options.policies ? 'unseen' : undefined,
  };
}

/** Builds it, and names the policies that it cannot judge. */
export function toNetwork(input: NetworkInput): Network {
  return notePolicies(Network.of(input));
}

const READ_ONCE = 'standard input can be read only once: write - once, and save the rest to a file';

async function readStdin(): Promise<PolicyFile> {
  if (process.stdin.readableEnded) throw usageError(READ_ONCE);
  const file = await readStream(process.stdin, STDIN_PATH, SOURCE_LIMITS);
  // A failed `kustomize build` pipes nothing, which must not pass for "nothing is wrong".
  if (isBlank(file)) throw usageError('standard input is empty: check the command that feeds it');
  return file;
}

export function splitSource(text: string): { namespace?: string; path: string } {
  const [, namespace, path = text] = NAMESPACED.exec(text) ?? [];
  return { namespace, path };
}

export function parseSource(text: string): PolicySource {
  const { namespace, path: location } = existsSync(text) ? { path: text } : splitSource(text);
  if (namespace !== undefined && !isName(namespace)) {
    const message = `${quote(namespace)} is not a namespace: write NAMESPACE=PATH, such as shop=apps/shop`;
    throw usageError(message);
  }
  if (location !== STDIN && !existsSync(location))
    throw usageError(`${quote(location)} does not exist: name ${SOURCE_HELP}`);
  return { location, namespace, shownAs: displayPath(location) || '.' };
}
