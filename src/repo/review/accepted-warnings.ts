import type { LocatedFinding } from '../../api/finding.ts';
import type { Settings } from '../../api/settings.ts';
import { matchesPattern } from '../../grant/rules/ceilings.ts';

/** Whether the settings accept this warning. An error is never accepted, even where a change only inherits it. */
export function isAcceptedWarning(
  { severity, reason, file }: LocatedFinding,
  { acceptedWarnings }: Settings,
): boolean {
  return (
    severity === 'warning' &&
    acceptedWarnings.some(
      (accepted) => accepted.reason === reason && matchesPattern(patternOf(accepted.file), `/${file}`),
    )
  );
}

/** It matches the end of a path. A directory stands for all that is in it. */
function patternOf(file = '*'): string {
  return `*/${file.replace(/^\.\//, '').replace(/\/$/, '/*')}`;
}
