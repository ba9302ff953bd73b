import { groupBy } from '../base/collections.ts';
import { CommandError, EXIT } from '../base/exit.ts';
import { nearest, printable, quote } from '../base/text.ts';
import type { GrantEntry } from '../grant/entry.ts';
import type { Skipped } from '../repo/plan/obstacles.ts';

/** The grants of these names. One that is not there is reported, fails the run, and stops no other. */
export function grantsNamed(names: readonly string[], records: readonly GrantEntry[]): GrantEntry[] {
  const byName = groupBy(records, ({ name }) => name);
  return [...new Set(names)].flatMap((name) => {
    const found = byName.get(name);
    if (found) return found;
    const meant = nearest(name.replace(/^.*\/|\.(ya?ml|json)$/g, ''), byName.keys());
    const fix =
      meant === undefined ? 'servicegrant list shows the names' : `did you mean ${printable(meant)}?`;
    process.stderr.write(`error: no grant is named ${quote(name)}: ${fix}\n`);
    process.exitCode = EXIT.refused;
    return [];
  });
}

/** Writes one file. A failure becomes the reason that its grants were skipped, so that the rest go on. */
export function tryToWrite(records: readonly GrantEntry[], write: () => void): Skipped[] {
  try {
    write();
    return [];
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    return records.map((record) => ({ record, why: error.message, isFailure: true }));
  }
}
