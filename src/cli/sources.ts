import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isName } from '../api/service.ts';
import { unique } from '../base/collections.ts';
import { usageError } from '../base/exit.ts';
import type { PolicyFile } from '../base/source.ts';
import { quote } from '../base/text.ts';
import { Network } from '../network/network.ts';
import { readWorkloads } from '../network/workloads/read.ts';
import { placeFile, readPolicyFiles, type PolicySource } from '../repo/files/policy-files.ts';
import { readStream, SOURCE_LIMITS } from '../repo/files/read-file.ts';
import type { SharedOptions } from './options.ts';
import { withProgress } from './terminal.ts';
import { displayPath, type Version } from './workspace.ts';

const STDIN = '-';

/** Completes the help of an argument or option that takes a source. */
export const SOURCE_HELP = 'a file, a directory, - for standard input, or NAMESPACE=PATH';

/** The manifests that the user named, with each document in the namespace that it is applied to. */
export async function openSources(
  sources: readonly string[],
  defaultNamespace?: string,
): Promise<PolicyFile[]> {
  const parsed = unique(sources).map(parseSource);
  const [piped, ...alsoPiped] = parsed.filter(({ location }) => location === STDIN);
  if (alsoPiped.length > 0) throw usageError(READ_ONCE);
  const files = withProgress('Reading manifests', (onProgress) =>
    readPolicyFiles(
      parsed.filter((source) => source !== piped),
      { defaultNamespace, onProgress },
    ),
  );
  return piped ? [...files, placeFile(await readStdin(), piped.namespace ?? defaultNamespace)] : files;
}

/** For `--policies`. A failed `kustomize build > all.yaml` leaves an empty file, which is not "no policies". */
export async function openPolicies(sources: readonly string[]): Promise<PolicyFile[]> {
  const files = await openSources(sources);
  const named = new Set(sources.map((source) => resolve(parseSource(source).location)));
  const empty = files.find((file) => isBlank(file) && named.has(resolve(file.path)));
  if (empty)
    throw usageError(`${quote(empty.path)} is empty: check the command that wrote it, or leave it out`);
  return files;
}

/** The pods of `--workloads`, which show where two services overlap. */
export async function openPods({ workloads = [] }: Pick<SharedOptions, 'workloads'>): Promise<Network> {
  return Network.of({ workloads: readWorkloads(await openSources(workloads)) });
}

function isBlank({ text, faults }: PolicyFile): boolean {
  return text.trim() === '' && faults.length === 0;
}

/**
 * The same sources as the base branch has them, under the head's paths. Standard input has no earlier
 * version, so all of it counts as the change's.
 */
export function openBaseSources(sources: readonly string[], base: Version): PolicyFile[] {
  const counterparts = sources.map(parseSource).flatMap((source) => {
    const location = source.location === STDIN ? undefined : base.counterpartOf(source.location);
    return location === undefined ? [] : [{ ...source, location }];
  });
  return readPolicyFiles(counterparts, { prefetch: base.prefetch });
}

const READ_ONCE = 'standard input can be read only once: write - once, and save the rest to a file';

async function readStdin(): Promise<PolicyFile> {
  if (process.stdin.readableEnded) throw usageError(READ_ONCE);
  const file = await readStream(process.stdin, '<stdin>', SOURCE_LIMITS);
  // A failed `kustomize build` pipes nothing, which must not pass for "nothing is wrong".
  if (isBlank(file)) throw usageError('standard input is empty: check the command that feeds it');
  return file;
}

function parseSource(text: string): PolicySource {
  const [, namespace, location = text] = (existsSync(text) ? null : /^([^=/]*)=(.*)$/s.exec(text)) ?? [];
  if (namespace !== undefined && !isName(namespace)) {
    const message = `${quote(namespace)} is not a namespace: write NAMESPACE=PATH, such as shop=apps/shop`;
    throw usageError(message);
  }
  if (location !== STDIN && !existsSync(location))
    throw usageError(`${quote(location)} does not exist: name ${SOURCE_HELP}`);
  return { location, namespace, shownAs: displayPath(location) || '.' };
}
