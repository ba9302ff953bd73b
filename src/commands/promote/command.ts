import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { noteFindings } from '../../cli/access.ts';
import { once, parseExpiry, type Expiry } from '../../cli/arguments.ts';
import { createGrantFile } from '../../cli/grant-file.ts';
import { grantsNamed, tryToWrite } from '../../cli/named-grants.ts';
import { nowOption, parseGrantName, parseStage, rootOption } from '../../cli/options.ts';
import { outcomeText, promotedText } from '../../cli/output/authoring.ts';
import { copyNotes } from '../../cli/output/draft.ts';
import { printableLines } from '../../cli/output/values.ts';
import { openCheckout, requireWorkspace } from '../../cli/workspace.ts';
import { promoteGrants } from './promote.ts';

interface PromoteOptions {
  readonly stage: string;
  readonly expires?: Expiry;
  readonly name?: string;
  readonly dryRun?: boolean;
  readonly root: string;
  readonly now: number;
}

export function addPromote(program: Command): void {
  program
    .command('promote')
    .description("copy grants to another stage, under that stage's ceilings")
    .argument('<name...>', 'the grants to copy')
    .requiredOption('--stage <stage>', 'the stage of the copies', once(parseStage))
    .option(
      '--expires <when>',
      "a duration such as 90d, a date, or a time (default: the original's)",
      once(parseExpiry),
    )
    .option(
      '--name <name>',
      "the name of a single copy (default: the original's, with the stage)",
      parseGrantName,
    )
    .option('--dry-run', 'say what would be written, and write nothing')
    .addOption(rootOption())
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant promote orders-to-intake --stage prod --expires 90d')
    .action(promote);
}

function promote(names: string[], { stage, expires, name, dryRun, root, now }: PromoteOptions): void {
  if (name !== undefined && names.length > 1)
    throw new CommandError('--name names one copy: promote one grant with it, or leave it out', EXIT.usage);
  const workspace = openCheckout(root);
  const { repository, display } = workspace;
  const access = requireWorkspace(workspace, now);
  const request = { stage, name, expiresAt: expires?.(now) };
  const promotion = promoteGrants(grantsNamed(names, access.entries), request, access, repository.grants);

  const skipped = [...promotion.skipped];
  const written = promotion.copies.filter(({ record, draft: { file, text } }) => {
    const failures = dryRun ? [] : tryToWrite([record], () => createGrantFile(workspace, file, text));
    skipped.push(...failures);
    return failures.length === 0;
  });

  noteFindings(workspace, access.strays, 'was not searched');
  process.stdout.write(promotedText(written, display));
  for (const { draft } of written)
    process.stderr.write(printableLines(copyNotes(draft, repository, access.facts, display)));
  process.stderr.write(outcomeText('promote', { done: written.length, skipped, dryRun }, display));
  if (skipped.some(({ isFailure }) => isFailure)) process.exitCode = EXIT.refused;
}
