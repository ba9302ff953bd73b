import type { LocatedFinding } from '../../api/finding.ts';
import type { Settings } from '../../api/settings.ts';
import { matchesPattern } from '../../grant/rules/ceilings.ts';

/** The entry of the settings that accepts this warning. An error is never accepted, even an inherited one. */
export function findAcceptance({ severity, reason, file }: LocatedFinding, { acceptedWarnings }: Settings) {
  if (severity !== 'warning') return undefined;
  return acceptedWarnings.find(
    (accepted) => accepted.reason === reason && matchesPattern(patternOf(accepted.file), `/${file}`),
  );
}

/** It matches the end of a path. A directory stands for all that is in it. */
function patternOf(file = '*'): string {
  return `*/${file.replace(/^\.\//, '').replace(/\/$/, '/*')}`;
}
