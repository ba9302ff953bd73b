import { isDeepStrictEqual } from 'node:util';
import type { LocatedFinding } from '../../../api/finding.ts';
import type { Severity } from '../../../api/reasons.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../../api/settings.ts';
import { groupBy } from '../../../base/collections.ts';
import type { SourceFile } from '../../../base/source.ts';
import { quote } from '../../../base/text.ts';
import type { Repository } from '../../../repo/repository.ts';
import { countedIn, faultOf } from './fault.ts';
import { readIgnoreRules } from './ignore-rules.ts';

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
    .filter((file) => file.path.endsWith('.json') && countedIn(file).length > 0)
    .filter(({ path }) => !path.startsWith('grants/') || settings.writers.every(isFlux))
    .map((file) => faultOf(file, 1, message, severity));
}

/** The lines of the gitops directory's own `.sourceignore` that hide what the gate counts on. */
export function findIgnored(files: readonly SourceFile[], settings: Settings): LocatedFinding[] {
  const severity = severityUnder(settings);
  const ignoreFile = files.find(({ path }) => path === '.sourceignore');
  if (!severity || !ignoreFile) return [];
  const ruleFor = readIgnoreRules(ignoreFile.text);
  const counted = files.filter((file) => countedIn(file).length > 0);
  return [...groupBy(counted, ({ path }) => ruleFor(path))].flatMap(([rule, hidden]) => {
    if (!rule || rule.isException) return [];
    const message = `${quote(rule.text)} makes Flux skip grants, ceilings or entries that the gate counts: remove this line, or narrow it`;
    return { ...faultOf(ignoreFile, rule.line, message, severity), about: hidden.flatMap(countedIn) };
  });
}

/** Git keeps no empty directory, and Flux prunes nothing once its path is gone. */
export function findVanished(head: Repository, base: Repository, settings: Settings): LocatedFinding[] {
  // The directory has no file left to show this on, and the settings are what name Flux.
  const [file] = head.settings;
  if (!file || severityUnder(settings) !== 'error') return [];
  return (head.absent ?? [])
    .filter((directory) => !base.absent?.includes(directory))
    .map((directory) => {
      const message = `${directory}/ is gone with its last file, so Flux fails and leaves that in the cluster: commit an empty ${directory}/.gitkeep`;
      return faultOf(file, 1, message, 'warning');
    });
}
