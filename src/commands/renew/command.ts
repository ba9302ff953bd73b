import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { noteFindings, noteSlips, unreadOf } from '../../cli/access.ts';
import { once, parseExpiry, type Expiry } from '../../cli/arguments.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { rewriteGrantFile } from '../../cli/grant-file.ts';
import { grantsNamed, tryToWrite } from '../../cli/named-grants.ts';
import { addFilterOptions, nowOption, rootOption } from '../../cli/options.ts';
import { outcomeText, renewedText } from '../../cli/output/authoring.ts';
import { openCheckout, requireWorkspace } from '../../cli/workspace.ts';
import { isExpired } from '../../grant/rules/expiry.ts';
import { renewGrants } from './renew.ts';

interface RenewOptions extends GrantFilter {
  readonly expires: Expiry;
  readonly shorten?: boolean;
  readonly dryRun?: boolean;
  readonly root: string;
  readonly now: number;
}

export function addRenew(program: Command): void {
  const command = program
    .command('renew')
    .description('move expiresAt on the named or filtered grants, and change nothing else')
    .argument('[name...]', 'the grants to renew (default: all that the filters keep)')
    .requiredOption(
      '--expires <when>',
      'a duration from now such as 90d, a date, or a time',
      once(parseExpiry),
    );
  addFilterOptions(command)
    .option('--shorten', 'also bring a later expiry forward, and add one to a grant that has none')
    .option('--dry-run', 'say what would change, and write nothing')
    .addOption(rootOption())
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant renew --to bravo --expiring 30d --expires 90d')
    .action(renew);
}

function renew(names: string[], options: RenewOptions): void {
  const { to, from, stage, expiring, shorten, dryRun, now } = options;
  if (names.length === 0 && (to ?? from ?? stage ?? expiring) === undefined)
    throw new CommandError('say which grants: name them, or add a filter such as --expiring 30d', EXIT.usage);
  const expiresAt = options.expires(now);
  if (isExpired(Date.parse(expiresAt), now))
    throw new CommandError(`--expires ${expiresAt} has passed: write a later time, such as 90d`, EXIT.usage);

  const workspace = openCheckout(options.root);
  const { repository, display } = workspace;
  const access = requireWorkspace(workspace, now);
  const candidates = names.length > 0 ? grantsNamed(names, access.entries) : access.entries;
  const chosen = candidates.filter(matcherOf(options, access.facts));
  const renewal = renewGrants(
    chosen,
    { expiresAt, shorten, areNamed: names.length > 0 },
    access,
    repository.grants,
  );

  const skipped = [...renewal.skipped];
  const written = renewal.files.filter(({ file, text, records }) => {
    const failures = dryRun ? [] : tryToWrite(records, () => rewriteGrantFile(workspace, file, text));
    skipped.push(...failures);
    return failures.length === 0;
  });

  noteFindings(workspace, unreadOf(access), 'was not renewed');
  noteFindings(workspace, renewal.warnings, 'gets a warning once renewed');
  if (chosen.length === 0) noteSlips(access.entries, options);
  process.stdout.write(renewedText(written, expiresAt, display));
  const done = written.flatMap(({ records }) => records).length;
  process.stderr.write(outcomeText('renew', { done, skipped, dryRun }, display));
  if (skipped.some(({ isFailure }) => isFailure)) process.exitCode = EXIT.refused;
}
