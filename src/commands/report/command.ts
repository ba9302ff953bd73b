import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { noteFindings, unreadOf } from '../../cli/access.ts';
import { addLog, readFlowLogs } from '../../cli/flow-logs.ts';
import { nowOption, ROOT_HELP } from '../../cli/options.ts';
import { openCheckout, requireWorkspace } from '../../cli/workspace.ts';
import { analyseFlows } from '../../network/traffic/analysis.ts';
import { reportContents } from './contents.ts';
import { readHistory } from './git-log.ts';
import { reportHtml } from './html.ts';

interface ReportOptions {
  readonly flows?: string[];
  readonly title?: string;
  readonly now: number;
}

export function addReport(program: Command): void {
  program
    .command('report')
    .description('print one HTML page of all grants, with their history, for people without a terminal')
    .argument('[root]', ROOT_HELP, '.')
    .option(
      '--flows <log>',
      'a Hubble log, or - for standard input, to show what is in use; repeat it',
      addLog,
    )
    .option('--title <text>', "what the page is about (default: the directory's name)")
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant report > grants.html')
    .action(report);
}

async function report(root: string, { flows: logs, title, now }: ReportOptions): Promise<void> {
  if (process.stdout.isTTY)
    throw new CommandError('the report is a web page: add > grants.html, and open that file', EXIT.usage);
  const workspace = openCheckout(root);
  const { directory, repository } = workspace;
  const access = requireWorkspace(workspace, now);
  const flows = logs && analyseFlows(await readFlowLogs(logs, access), access);
  const history = await readHistory(directory, repository.grants);

  noteFindings(workspace, unreadOf(access), 'gives no access here');
  if (typeof history === 'string')
    process.stderr.write(`note: the report has no history, because ${printable(history)}\n`);
  const contents = reportContents({ title: title ?? basename(resolve(root)), access, history, flows });
  process.stdout.write(reportHtml(contents));
}
