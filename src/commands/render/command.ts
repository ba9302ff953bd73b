import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../../api/settings.ts';
import { usageError } from '../../base/exit.ts';
import type { SourceFile } from '../../base/source.ts';
import { quote } from '../../base/text.ts';
import { toYamlStream } from '../../base/yaml/output.ts';
import { addCommand, rootOption } from '../../cli/options.ts';
import { formatText } from '../../cli/output/findings-text.ts';
import { coloursFor, markRefused, print, printAside, printNotes, withProgress } from '../../cli/terminal.ts';
import { displayPath, findGitopsDirectory, openCheckout, requirePlatform } from '../../cli/workspace.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { standaloneFacts } from '../../grant/facts.ts';
import { GRANT_LABEL } from '../../grant/labels.ts';
import { NAME_PREFIX } from '../../grant/policies.ts';
import { toResources, type ComposedObject } from '../../grant/resources.ts';
import { readPath } from '../../repo/files/directory.ts';
import { readStream } from '../../repo/files/read-file.ts';
import { readPlatformFiles } from '../../repo/files/repository.ts';
import { factsOf, readPlatform } from '../../repo/platform.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { judgeFiles } from '../../repo/workspace.ts';

/** Its value is the grant's name. */
const COPY_LABEL = 'copy-of-grant';

interface RenderOptions {
  readonly root?: string;
  readonly copies?: boolean;
  readonly now: number;
}

export function addRender(program: Command): void {
  addCommand(program, 'render', {
    summary: 'print the CiliumNetworkPolicies and ReferenceGrants of these grants',
    examples: ['servicegrant render grants/bravo/orders-to-intake.yaml --root .'],
    shared: ['now'],
  })
    .argument('<path...>', 'grant files, directories of them, or - for standard input')
    .addOption(rootOption('default: no settings, ceilings, catalog or environments'))
    .option('--copies', 'print them under other names and labels, to bridge a takeover or a removal')
    .action(render);
}

async function render(paths: string[], { root, copies = false, now }: RenderOptions): Promise<void> {
  const facts =
    root === undefined
      ? standaloneFacts(DEFAULT_SETTINGS, now)
      : factsOf(requirePlatform(openCheckout(root, { grants: false })), now);
  const files = await readPaths(paths);
  const { entries, strays } = judgeFiles([...files.values()], facts);

  // Two grants with one name would give policies that overwrite each other, so neither is printed.
  const duplicates = checkUniqueNames(entries.map(({ document }) => document));
  const duplicated = new Set(duplicates.flatMap(({ about }) => about));
  const composed = entries.flatMap(({ document, verdict }) =>
    verdict.outcome === 'accepted' && !duplicated.has(document)
      ? toResources(verdict.grant, facts.settings)
      : [],
  );
  print(toYamlStream(composed.map(({ object }) => (copies ? toCopy(object) : object))));
  if (root === undefined && composed.length > 0) noteUnusedSettings(paths);
  if (copies && composed.length > 0) noteOnCopies(root);

  const refusals = [...strays, ...entries.flatMap(refusalsOf), ...duplicates].map((finding) => ({
    ...finding,
    severity: 'error' as const,
  }));
  const sources = { display: (file: string) => file, textOf: (file: string) => files.get(file)?.text };
  printAside(formatText(refusals, sources, coloursFor(process.stderr)));
  if (refusals.length > 0) markRefused();
  else if (entries.length === 0) printAside('There is no ServiceGrant in the input.\n');
}

/** Policies by the default conventions look right, and would select nothing on a platform that has its own. */
function noteUnusedSettings(paths: readonly string[]): void {
  const roots = paths
    .filter((path) => path !== '-')
    .map((path) => /^(.*)[/\\]grants([/\\]|$)/.exec(resolve(grantsIn(path)))?.[1]);
  for (const root of new Set(roots.filter((each) => each !== undefined))) {
    if (!existsSync(join(root, SETTINGS_FILE))) continue;
    const { catalog, namespace, serviceLabel } = readPlatform(readPlatformFiles(root)).settings;
    const followsDefaults =
      !catalog && namespace === DEFAULT_SETTINGS.namespace && serviceLabel === DEFAULT_SETTINGS.serviceLabel;
    if (followsDefaults) continue;
    const note = `these namespaces and labels follow the default conventions, and not the platform's: add --root ${displayPath(root) || '.'}`;
    printNotes([note]);
  }
}

/** The same rules under a name and a label that nothing of ours owns, guards or deletes. */
function toCopy(object: ComposedObject): ComposedObject {
  const { name, namespace, labels } = object.metadata;
  const metadata = {
    name: `copy-of-${name.slice(NAME_PREFIX.length)}`,
    namespace,
    labels: { [COPY_LABEL]: labels[GRANT_LABEL] ?? '' },
  };
  return { ...object, metadata };
}

function noteOnCopies(root: string | undefined): void {
  printNotes([
    `copies never expire, and no revocation or stop reaches them, not even one in force now: delete them afterwards, by the label ${COPY_LABEL}`,
    ...(root === undefined ? ['without --root, this also copies grants that a ceiling or tier refuses'] : []),
  ]);
}

/** Given a whole gitops directory, read only its grants/, so that its other files are not faults. */
function grantsIn(path: string): string {
  const grants = join(findGitopsDirectory(path) ?? path, 'grants');
  return existsSync(grants) ? grants : path;
}

/** Keyed by path, so that a file named twice is read once. */
async function readPaths(paths: readonly string[]): Promise<Map<string, SourceFile>> {
  const files: SourceFile[][] = [];
  for (const path of new Set(paths)) {
    if (path === '-') {
      files.push([await readStream(process.stdin, '<stdin>')]);
    } else if (existsSync(path)) {
      files.push(
        withProgress('Reading', (onProgress) => readPath(displayPath(grantsIn(path)) || '.', onProgress)),
      );
    } else {
      throw usageError(`${quote(path)} does not exist: name a grant file, a directory, or -`);
    }
  }
  return new Map(files.flat().map((file) => [file.path, file]));
}

function refusalsOf({ document, verdict }: GrantEntry): LocatedFinding[] {
  return verdict.outcome === 'refused' ? verdict.findings.map((finding) => findingIn(document, finding)) : [];
}
