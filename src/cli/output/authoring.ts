import { groupBy } from '../../base/collections.ts';
import { compareText, count } from '../../base/text.ts';
import type { Copy } from '../../commands/promote/promote.ts';
import type { RenewedFile } from '../../commands/renew/renew.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Skipped } from '../../repo/plan/obstacles.ts';
import type { Display } from '../../repo/workspace.ts';
import { describeExpiry, formatExpiry, formatPair, printableLines } from './values.ts';

/** Under the team that reviews them, so that each group can be one pull request. */
function byTeam(entries: readonly { record: GrantEntry; line: string }[]): string {
  const teams = [...groupBy(entries, ({ record }) => record.target?.team ?? '')];
  return printableLines(
    teams
      .sort(([left], [right]) => compareText(left, right))
      .flatMap(([team, own]) => [`team ${team}`, ...own.map(({ line }) => `  ${line}`)]),
  );
}

export function renewedText(files: readonly RenewedFile[], expiresAt: string, display: Display): string {
  const entries = files.flatMap(({ file, records }) =>
    records.map((record) => {
      const change = `${formatExpiry(record.grant?.expiresAt)} -> ${formatExpiry(Date.parse(expiresAt))}`;
      const note = record.state === 'Expired' ? ' (it had expired, so this opens it again)' : '';
      return { record, line: `${display(file.path)}  ${record.name}: ${change}${note}` };
    }),
  );
  return byTeam(entries);
}

export function promotedText(copies: readonly Copy[], display: Display): string {
  const entries = copies.map(({ record, draft: { file, spec } }) => {
    const expiry = describeExpiry(spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt));
    const references = spec.capability.references ? ', with references' : '';
    return { record, line: `${display(file)}  ${formatPair(spec)}${references}, ${expiry}` };
  });
  return byTeam(entries);
}

/** Why each grant was left alone, and then the totals. */
export function outcomeText(
  verb: 'renew' | 'promote',
  { done, skipped, dryRun }: { done: number; skipped: readonly Skipped[]; dryRun?: boolean },
  display: Display,
): string {
  const failed = skipped.filter(({ isFailure }) => isFailure).length;
  const left = skipped.length - failed;
  const totals = [
    `${dryRun ? `Would ${verb}` : { renew: 'Renewed', promote: 'Promoted' }[verb]} ${count(done, 'grant')}`,
    ...(left > 0 ? [`left ${left} alone`] : []),
    ...(failed > 0 ? [`could not ${verb} ${failed}`] : []),
  ];
  return printableLines([
    ...skipped.map(
      ({ record: { name, document }, why, isFailure }) =>
        `${isFailure ? `cannot ${verb}` : 'left'} ${name} (${display(document.file)}): ${why}`,
    ),
    `${totals.join(', ')}.`,
  ]);
}
