import { describeFinding } from '../api/finding.ts';
import type { Grant } from '../api/grant.ts';
import { groupBy, unique } from '../base/collections.ts';
import { CommandError } from '../base/exit.ts';
import { compareText, count, nearest, printable, quote } from '../base/text.ts';
import { nameAndFile, type GrantEntry } from '../grant/entry.ts';
import { asWritten } from '../grant/parties/party.ts';
import type { Write } from '../repo/files/write.ts';
import type { Workspace } from '../repo/workspace.ts';
import { markRefused, printAside, printLines, printLinesAside } from './terminal.ts';
import { writeFiles } from './workspace.ts';

/** Why a command left one grant alone. */
export interface Skipped {
  readonly entry: GrantEntry;
  readonly why: string;
  /** False where there was nothing to do. */
  readonly isFailure: boolean;
}

/** One file of a bulk edit, with a line for each grant in it. */
export interface GrantWrite extends Write {
  readonly lines: ReadonlyMap<GrantEntry, string>;
}

/** The grants of these names. One that is not there is reported, fails the run, and stops no other. */
export function grantsNamed(names: readonly string[], entries: readonly GrantEntry[]): GrantEntry[] {
  const byName = groupBy(entries, ({ name }) => name);
  return unique(names).flatMap((name) => {
    const found = byName.get(name);
    if (found) return found;
    const meant = nearest(name.replace(/^.*\/|\.(ya?ml|json)$/g, ''), byName.keys());
    const fix =
      meant === undefined ? 'servicegrant list shows the names' : `did you mean ${printable(meant)}?`;
    printAside(`error: no grant is named ${quote(name)}: ${fix}\n`);
    markRefused();
    return [];
  });
}

/** A grant that cannot be read, or whose name another has too, is not for a command to guess at. */
export function splitEditable(chosen: readonly GrantEntry[], all: readonly GrantEntry[]) {
  const byName = groupBy(all, ({ name }) => name);
  const editable: (GrantEntry & { grant: Grant })[] = [];
  const skipped: Skipped[] = [];
  for (const entry of chosen) {
    const other = byName.get(entry.name)?.find((each) => each !== entry);
    const why = other
      ? `DuplicateName: ${other.document.file} has a grant of this name too: rename one`
      : `${entry.state}: ${entry.refusal ? describeFinding(entry.refusal) : ''}`;
    if (!other && entry.grant) editable.push(entry as GrantEntry & { grant: Grant });
    else skipped.push({ entry, why, isFailure: true });
  }
  return { editable, skipped };
}

/** Writes each file by itself, so that one failure stops no other, and reports on every grant. */
export function finishBulkEdit<Item extends GrantWrite>(
  verb: 'renew' | 'promote',
  workspace: Workspace,
  edit: { readonly writes: readonly Item[]; readonly skipped: readonly Skipped[] },
  dryRun = false,
  onWritten?: (write: Item) => void,
): void {
  const skipped = [...edit.skipped];
  const done = edit.writes.flatMap((write) => {
    try {
      const [path = ''] = writeFiles(workspace, [write], dryRun);
      onWritten?.(write);
      return [...write.lines].map(([entry, line]) => ({
        team: entry.grant ? asWritten(entry.grant.target).team : '',
        line: `  ${path}  ${line}`,
      }));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      for (const entry of write.lines.keys()) skipped.push({ entry, why: error.message, isFailure: true });
      return [];
    }
  });
  // Under the team that reviews them, so that each group can be one pull request.
  const teams = [...groupBy(done, ({ team }) => team)].sort(([left], [right]) => compareText(left, right));
  printLines(teams.flatMap(([team, own]) => [`team ${team}`, ...own.map(({ line }) => line)]));

  const failed = skipped.filter(({ isFailure }) => isFailure).length;
  const totals = [
    `${dryRun ? `Would ${verb}` : { renew: 'Renewed', promote: 'Promoted' }[verb]} ${count(done.length, 'grant')}`,
    ...(skipped.length > failed ? [`left ${skipped.length - failed} alone`] : []),
    ...(failed > 0 ? [`could not ${verb} ${failed}`] : []),
  ];
  const reasons = skipped.map(
    ({ entry, why, isFailure }) =>
      `${isFailure ? `cannot ${verb}` : 'left'} ${nameAndFile(entry, workspace.display)}: ${why}`,
  );
  printLinesAside([...reasons, `${totals.join(', ')}.`]);
  if (failed > 0) markRefused();
}
