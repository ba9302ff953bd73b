import { isDeepStrictEqual } from 'node:util';
import ignore from 'ignore';
import type { LocatedFinding } from '../../../api/finding.ts';
import type { Severity } from '../../../api/reasons.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../../api/settings.ts';
import { groupBy } from '../../../base/collections.ts';
import type { SourceFile } from '../../../base/source.ts';
import { quote } from '../../../base/text.ts';
import type { Repository } from '../../files/repository.ts';
import { ourDocuments, syncFault } from '../../review/listing.ts';

const isFlux = (writer: string): boolean => writer.includes('flux');

/** How much it matters that Flux skips a file. The default writers name both controllers, so they prove nothing. */
function severityUnder({ writers }: Settings): Severity | undefined {
  if (!writers.some(isFlux)) return undefined;
  return isDeepStrictEqual(writers, DEFAULT_SETTINGS.writers) ? 'warning' : 'error';
}

/** A grant that is skipped opens nothing, so it is a fault only where Argo CD cannot be what applies it. */
export function findLooseJson(loose: readonly SourceFile[], settings: Settings): LocatedFinding[] {
  const severity = severityUnder(settings);
  if (!severity) return [];
  const message = 'Flux skips a .json file that no kustomization lists: end its name in .yaml';
  return loose
    .filter((file) => file.path.endsWith('.json') && ourDocuments(file).length > 0)
    .filter(({ path }) => !path.startsWith('grants/') || settings.writers.every(isFlux))
    .map((file) => syncFault(file, 1, message, severity));
}

/** The lines of the gitops directory's own `.sourceignore` that hide what the gate counts on. */
export function findIgnored(files: readonly SourceFile[], settings: Settings): LocatedFinding[] {
  const severity = severityUnder(settings);
  const ignoreFile = files.find(({ path }) => path === '.sourceignore');
  if (!severity || !ignoreFile) return [];
  // One matcher for each line: in Flux, unlike git, the last line that matches wins even under a hidden directory.
  const rules = ignoreFile.text.split('\n').map((written, index) => {
    const text = written.trimEnd();
    return { text, line: index + 1, matcher: ignore({ ignorecase: false }).add(text.replace(/^!/, '')) };
  });
  const ruleFor = (path: string) => rules.findLast(({ matcher }) => matcher.ignores(path));
  const counted = files.filter((file) => ourDocuments(file).length > 0);
  return [...groupBy(counted, ({ path }) => ruleFor(path))].flatMap(([rule, hidden]) => {
    if (!rule || rule.text.startsWith('!')) return [];
    const message = `${quote(rule.text)} makes Flux skip grants, ceilings or entries that the gate counts: remove this line, or narrow it`;
    return { ...syncFault(ignoreFile, rule.line, message, severity), about: hidden.flatMap(ourDocuments) };
  });
}

/** Git keeps no empty directory, and Flux prunes nothing once its path is gone. */
export function findDeletedDirectories(
  head: Repository,
  base: Repository,
  settings: Settings,
): LocatedFinding[] {
  // The directory has no file left to show this on, and the settings are what name Flux.
  const [file] = head.settings;
  if (!file || severityUnder(settings) !== 'error') return [];
  return (head.absent ?? [])
    .filter((directory) => !base.absent?.includes(directory))
    .map((directory) => {
      const message = `${directory}/ is gone with its last file, so Flux fails and leaves that in the cluster: commit an empty ${directory}/.gitkeep`;
      return syncFault(file, 1, message, 'warning');
    });
}
