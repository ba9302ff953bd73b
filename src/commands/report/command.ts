import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts, notePolicies } from '../../cli/notes.ts';
import {
  addCommand,
  addRootArgument,
  flowsOption,
  nowOption,
  policiesOption,
  workloadsOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { openNetwork } from '../../cli/sources.ts';
import { print, printNotes } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { Network } from '../../network/network.ts';
import { analyseFlows } from '../../network/traffic/analysis.ts';
import { reportContents } from './contents.ts';
import { readHistory } from './git-log.ts';
import { reportHtml } from './html.ts';

interface ReportOptions extends SharedOptions {
  readonly title?: string;
}

export function addReport(program: Command): void {
  const command = addCommand(program, 'report', {
    summary: 'print one HTML page of all grants, with their history, for people without a terminal',
    examples: ['servicegrant report > grants.html', 'servicegrant report --flows hubble.jsonl > grants.html'],
  });
  addRootArgument(command)
    .addOption(flowsOption())
    .addOption(policiesOption())
    .addOption(workloadsOption())
    .option('--title <text>', "what the page is about (default: the directory's name)")
    .addOption(nowOption())
    .action((_, options: ReportOptions) => report(options));
}

async function report(options: ReportOptions): Promise<void> {
  const { root, flows: logs, title, now } = options;
  if (process.stdout.isTTY)
    throw usageError('the report is a web page: add > grants.html, and open that file');
  const workspace = openWorkspace(root, now);
  const { directory, repository, entries } = workspace;
  const input = await openNetwork(workspace, options);
  const flows = logs && analyseFlows(await readFlowLogs(logs, workspace), workspace, input);
  const network = notePolicies(flows?.network ?? Network.of(input));
  const history = await readHistory(directory, repository.grants);

  noteDoubts(workspace, entries);
  if (typeof history === 'string') printNotes([`the report has no history, because ${history}`]);
  const contents = reportContents({
    title: title ?? basename(resolve(root)),
    workspace,
    network,
    history,
    flows,
  });
  print(reportHtml(contents));
}
