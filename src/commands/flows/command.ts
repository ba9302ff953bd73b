import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { noteDoubts } from '../../cli/access.ts';
import { once, parseExpiry, type Expiry } from '../../cli/arguments.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { createGrantFile } from '../../cli/grant-file.ts';
import { formatOption, nowOption, rootOption } from '../../cli/options.ts';
import { copyNotes } from '../../cli/output/draft.ts';
import { printableLines } from '../../cli/output/values.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { displayPath, openCheckout, requirePlatform } from '../../cli/workspace.ts';
import {
  analyseFlows,
  missingCalls,
  partlyJudgedCalls,
  type FlowAnalysis,
} from '../../network/traffic/analysis.ts';
import { readCatalog } from '../../repo/catalog-files.ts';
import type { Platform } from '../../repo/platform.ts';
import { load, type Workspace } from '../../repo/workspace.ts';
import { draftGrants, type DraftOptions, type DraftPlan } from './drafting.ts';
import { flowsJson } from './json.ts';
import { withoutPositions } from './lean-access.ts';
import { flowsText } from './text.ts';
import { adviseCatalog } from './unmatched.ts';

interface FlowsOptions {
  readonly root: string;
  readonly withinTeams?: boolean;
  readonly write?: boolean;
  readonly includeBlocked?: boolean;
  readonly expires?: Expiry;
  readonly format: 'text' | 'json';
  readonly now: number;
}

const HELP = `
It explains each blocked call, and lists the calls that default deny would break
and the grants, ports and routes that were not seen.

Exit status: 1 when a call between teams is left with no grant, or has more
paths than can be judged; 2 when the log has no usable record.

Examples:
  hubble observe --since 1h -o jsonpb | servicegrant flows -
  servicegrant flows node-*/events*.log* --write --expires 90d`;

export function addFlows(program: Command): void {
  program
    .command('flows')
    .description('compare the calls in Hubble logs with the grants, and draft those that are missing')
    .argument('<log...>', "files of Hubble's JSON records, plain or gzipped, or - for standard input")
    .addOption(rootOption())
    .option('--within-teams', "count calls between one team's own services too")
    .option('--write', 'draft the least grants for the calls that pass with none')
    .option('--include-blocked', 'with --write: draft grants for blocked calls too')
    .option(
      '--expires <when>',
      "with --write: the drafts' expiry, such as 90d or a date (default: never)",
      once(parseExpiry),
    )
    .addOption(formatOption('text', 'json'))
    .addOption(nowOption())
    .addHelpText('after', HELP)
    .action(flows);
}

async function flows(logs: string[], options: FlowsOptions): Promise<void> {
  const { withinTeams = false, includeBlocked = false, write, expires, now } = options;
  if (!write && (includeBlocked || expires))
    throw new CommandError(
      `${expires ? '--expires' : '--include-blocked'} is for drafts: add --write`,
      EXIT.usage,
    );
  // V8 would let the heap grow to several times what is in use.
  setFlagsFromString('--heap-growing-percent=20');
  const { access, platform } = openGrants(options);
  const analysis = analyseFlows(await readFlowLogs(logs, access), access);
  noteDoubts(
    access,
    analysis.usage.flatMap(({ record, state }) => (state === 'Seen' ? record : [])),
  );
  const wanted = { withinTeams, includeBlocked, expiresAt: expires?.(now) };
  const plan = write ? writeDrafts(analysis, wanted, options.root, access) : undefined;
  const { display } = access;

  const report = {
    ...analysis,
    withinTeams,
    plan,
    display,
    catalog: adviseCatalog(analysis.unmatched, platform),
  };
  process.stdout.write(
    options.format === 'json' ? flowsJson(report) : flowsText(report, coloursFor(process.stdout)),
  );
  const missing = plan?.left ?? missingCalls(analysis, withinTeams);
  if (missing.length > 0 || partlyJudgedCalls(analysis, withinTeams).length > 0)
    process.exitCode = EXIT.refused;
}

/** It keeps only what judging takes, so that the rest is freed before the log is read. */
function openGrants({ root, now }: FlowsOptions): { access: Workspace; platform: Platform } {
  const workspace = openCheckout(root);
  const platform = requirePlatform(workspace);
  const { directory, repository } = workspace;
  const access = withoutPositions(load(workspace, now, platform), repository.grants);
  // An entry that is saved is not proposed again, even while the catalog is off.
  const { catalog: entries } = platform.settings.catalog
    ? platform
    : readCatalog(repository.catalog ?? [], platform.settings);
  return {
    access: { ...access, display: (file) => displayPath(join(directory, file)) },
    platform: { ...platform, catalog: entries },
  };
}

/** Reads the files again: they may have changed while a log was followed. */
function writeDrafts(
  analysis: FlowAnalysis,
  wanted: DraftOptions,
  root: string,
  { facts, display }: Workspace,
): DraftPlan {
  const workspace = openCheckout(root);
  const plan = draftGrants(analysis, workspace.repository.grants, wanted);
  for (const draft of plan.drafts) {
    createGrantFile(workspace, draft.file, draft.text);
    process.stderr.write(printableLines(copyNotes(draft, workspace.repository, facts, display)));
  }
  return plan;
}
