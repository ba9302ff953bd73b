import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts } from '../../cli/notes.ts';
import { addCommand, addRootArgument, type SharedOptions } from '../../cli/options.ts';
import { openNetwork, parseSource, toNetwork } from '../../cli/sources.ts';
import { print, printNotes } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { analyseFlows } from '../../network/traffic/analysis.ts';
import { unmatchedIn } from '../../network/traffic/unmatched.ts';
import { checkProposal } from '../../repo/gate/gate.ts';
import { reportContents } from './contents.ts';
import { readGitRecord } from './git-record.ts';
import { reportHtml } from './html.ts';

interface ReportOptions extends SharedOptions {
  readonly title?: string;
}

export function addReport(program: Command): void {
  const command = addCommand(program, 'report', {
    summary: 'print one HTML page of all grants, with their history, for people without a terminal',
    examples: ['servicegrant report > grants.html', 'servicegrant report --flows hubble.jsonl > grants.html'],
    shared: ['flows', 'policies', 'workloads', 'now'],
  });
  addRootArgument(command)
    .option('--title <text>', "what the page is about (default: the directory's name)")
    .action((_, options: ReportOptions) => report(options));
}

async function report(options: ReportOptions): Promise<void> {
  const { root, flows: logs, title, now } = options;
  if (process.stdout.isTTY)
    throw usageError('the report is a web page: add > grants.html, and open that file');
  const workspace = openWorkspace(root, now);
  const input = await openNetwork(workspace, options);
  const traffic = logs && (await readFlowLogs(logs, workspace));
  const analysis = traffic && analyseFlows(traffic, workspace, input);
  const flows = analysis && {
    ...analysis,
    unmatched: unmatchedIn(traffic.calls, analysis, workspace.facts.settings),
  };
  const named = [...(options.policies ?? []), ...(options.workloads ?? [])].map(
    (each) => parseSource(each).location,
  );
  const history = readGitRecord(workspace, named, [...input.files.policies, ...input.files.workloads]);

  noteDoubts(workspace, workspace.entries);
  if (typeof history === 'string') printNotes([`the report has no history, because ${history}`]);
  const sources = {
    workspace,
    network: toNetwork(input),
    gate: checkProposal(workspace, input.files),
    history,
    flows,
  };
  print(reportHtml(reportContents(title ?? basename(resolve(root)), sources)));
}
