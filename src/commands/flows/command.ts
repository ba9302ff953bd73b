import { posix } from 'node:path';
import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts, notePolicies } from '../../cli/notes.ts';
import { addCommand, expiresOption, formatOption, type SharedOptions } from '../../cli/options.ts';
import { noteDraft } from '../../cli/output/draft.ts';
import { openNetwork } from '../../cli/sources.ts';
import { coloursFor, markRefused, print } from '../../cli/terminal.ts';
import { displayPath, openWorkspace, writeFiles } from '../../cli/workspace.ts';
import {
  analyseFlows,
  missingCalls,
  partlyJudgedCalls,
  type FlowAnalysis,
} from '../../network/traffic/analysis.ts';
import { unmatchedIn } from '../../network/traffic/unmatched.ts';
import { Misses } from '../../repo/plan/near-miss.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { adviseCatalog } from './catalog-advice.ts';
import { draftGrants, type DraftOptions, type FlowPlan } from './drafting.ts';
import { flowsJson } from './json.ts';
import type { FlowReport } from './report.ts';
import { flowsText } from './text.ts';

interface FlowsOptions extends SharedOptions {
  readonly withinTeams?: boolean;
  readonly write?: boolean;
  readonly includeBlocked?: boolean;
  readonly format: 'text' | 'json';
}

export function addFlows(program: Command): void {
  addCommand(program, 'flows', {
    summary: 'compare the calls in Hubble logs with the grants, and draft those that are missing',
    examples: [
      'hubble observe --since 1h -o jsonpb | servicegrant flows -',
      'servicegrant flows node-*/events*.log* --write --expires 90d',
    ],
    notes: `It explains each blocked call, and lists the calls that default deny would break
and the grants, ports and routes that were not seen.

Exit status: 1 when a call between teams is left with no grant, or has more
paths than can be judged; 2 when the log has no usable record.`,
    shared: ['policies', 'workloads', 'root', 'now'],
  })
    .argument('<log...>', "files of Hubble's JSON records, plain or gzipped, or - for standard input")
    .option('--within-teams', "count calls between one team's own services too")
    .option('--write', 'draft the least grants for the calls that pass with none')
    .option('--include-blocked', 'with --write: draft grants for blocked calls too')
    .addOption(expiresOption('with --write; default: never'))
    .addOption(formatOption('text', 'json'))
    .action(flows);
}

async function flows(logs: string[], options: FlowsOptions): Promise<void> {
  const { root, withinTeams = false, includeBlocked = false, write, expires, now } = options;
  if (!write && (includeBlocked || expires))
    throw usageError(`${expires ? '--expires' : '--include-blocked'} is for drafts: add --write`);
  const workspace = openWorkspace(root, now);
  const { entries, facts } = workspace;
  const input = await openNetwork(workspace, options);
  const traffic = await readFlowLogs(logs, workspace);
  const analysis = analyseFlows(traffic, workspace, input);
  notePolicies(analysis.network);
  noteDoubts(
    workspace,
    analysis.usage.flatMap(({ entry, state }) => (state === 'Seen' ? entry : [])),
  );
  const wanted = { withinTeams, includeBlocked, expiresAt: expires?.(now) };
  // The files may have changed while a log was followed.
  const plan = write ? writeDrafts(analysis, openWorkspace(root, now), wanted) : undefined;

  let misses: Misses | undefined;
  const unmatched = unmatchedIn(traffic.calls, analysis, facts.settings);
  const report: FlowReport = {
    ...analysis,
    withinTeams,
    facts,
    hasGrants: entries.length > 0,
    unmatched,
    catalog: adviseCatalog(unmatched, analysis, workspace),
    explain: (call) => (misses ??= new Misses(workspace, analysis.network)).explain(call),
    plan,
    codeOwners: workspace.repository.codeOwners,
    display: (file) => displayPath(posix.join(workspace.directory, file)),
  };
  print(options.format === 'json' ? flowsJson(report) : flowsText(report, coloursFor(process.stdout)));
  const missing = plan?.left ?? missingCalls(analysis, withinTeams);
  if (missing.length > 0 || partlyJudgedCalls(analysis, withinTeams).length > 0) markRefused();
}

function writeDrafts(analysis: FlowAnalysis, workspace: Workspace, wanted: DraftOptions): FlowPlan {
  const plan = draftGrants(analysis, workspace, wanted);
  writeFiles(workspace, plan.writes);
  for (const draft of plan.drafts) noteDraft(draft, workspace);
  return plan;
}
