import { posix } from 'node:path';
import { Option, type Command } from 'commander';
import { faultsOf } from '../../api/finding.ts';
import { isName } from '../../api/service.ts';
import { BASELINES, type Settings } from '../../api/settings.ts';
import { unique } from '../../base/collections.ts';
import { usageError } from '../../base/exit.ts';
import { count, printableLines } from '../../base/text.ts';
import { refuseArgument } from '../../cli/arguments.ts';
import { readFlowLogs } from '../../cli/flow-logs.ts';
import { noteDoubts } from '../../cli/notes.ts';
import { addCommand, type SharedOptions } from '../../cli/options.ts';
import { describeAlike, describeCoverage, gapsIn, groupAlike } from '../../cli/output/traffic.ts';
import { openNetwork } from '../../cli/sources.ts';
import { markRefused, print, printAside, printNotes } from '../../cli/terminal.ts';
import { haltOn, openWorkspace, writeFiles } from '../../cli/workspace.ts';
import { adviseOnCut } from '../../network/describe-cuts.ts';
import { writesBetween } from '../../repo/edits.ts';
import { listedPaths } from '../../repo/files/directory.ts';
import { filesOf } from '../../repo/files/repository.ts';
import { DENY_LEVELS, filesToWrite, type BaselineForm } from './baseline.ts';
import { judgeBaselines, type BaselineVerdict } from './isolate.ts';

type IsolateOptions = SharedOptions & BaselineForm & { readonly force?: boolean };

export function addIsolate(program: Command): void {
  addCommand(program, 'isolate', {
    summary: 'close namespaces: write a default deny for each, unless it would cut a logged call',
    examples: [
      'servicegrant isolate payments-prod --flows hubble.jsonl',
      'servicegrant isolate shop --deny none',
    ],
    notes: 'Exit status: 1 when some namespace is left as it was.',
    shared: ['flows', 'policies', 'workloads', 'dryRun', 'root', 'now'],
  })
    .argument('<namespace...>', 'the namespaces to close', addNamespace)
    .addOption(
      new Option('--deny <direction>', "what to deny by default; none only turns Cilium's DNS proxy on")
        .choices(DENY_LEVELS)
        .default('both'),
    )
    .option(
      '--within-namespace',
      "allow the namespace's pods to call each other, which voids the routes of grants between them",
    )
    .option(
      '--force',
      'write it with no log, over an edited or stricter baseline, or where a call may be cut',
    )
    .action(isolate);
}

function addNamespace(text: string, earlier: readonly string[] = []): string[] {
  if (!isName(text)) refuseArgument('a namespace, such as payments-prod. For a second log, repeat --flows');
  return unique([...earlier, text]);
}

async function isolate(namespaces: string[], options: IsolateOptions): Promise<void> {
  const { flows, deny, force = false, dryRun = false } = options;
  if (!flows && !force && deny !== 'none')
    throw usageError('without a log, nothing shows what this would cut: add --flows LOG, or --force');
  const workspace = openWorkspace(options.root, options.now);
  const { facts, repository, entries } = workspace;
  if (deny === 'none' && (!facts.settings.dns.proxy || options.withinNamespace))
    throw usageError(
      '--deny none only turns the DNS proxy on: it needs dns.proxy in the settings, and takes no --within-namespace',
    );

  const { policies } = facts.settings;
  const isRead = policies.some((source) =>
    [BASELINES, '.'].includes(posix.join(source, '.').replace(/\/$/, '')),
  );
  const settings = { ...facts.settings, policies: isRead ? policies : [...policies, BASELINES] };
  const input = await openNetwork({ ...workspace, facts: { ...facts, settings } }, options);
  const traffic = flows && (await readFlowLogs(flows, workspace));
  const verdicts = judgeBaselines(namespaces, options, workspace, input, traffic);

  const isRefused = ({ broken, doubts }: BaselineVerdict): boolean =>
    broken.length > 0 || (doubts.length > 0 && !force);
  const accepted = verdicts.filter((each) => !isRefused(each));
  const baselines = accepted.map(({ file }) => file);
  const files = accepted.length > 0 ? filesToWrite(baselines, workspace, isRead) : [];
  const faults = faultsOf(files);
  if (faults.length > 0) throw haltOn(faults, workspace, 'nothing was written');
  print(printableLines(writeFiles(workspace, writesBetween(filesOf(repository), files), dryRun)));

  noteDoubts(workspace, entries);
  const top = repository.grants.find(({ path, kustomization }) => kustomization && !path.includes('/'));
  if (top && files.length > 0 && !listedPaths(top).some((path) => path.split('/')[0] === BASELINES))
    printNotes([
      `${workspace.display(top.path)} does not list ${BASELINES}: list it there, unless another sync applies it`,
    ]);
  if (traffic)
    printAside(printableLines([`Read ${describeCoverage(traffic.coverage)}.`, ...gapsIn(traffic.coverage)]));
  for (const verdict of verdicts)
    printAside(printableLines(describeVerdict(verdict, isRefused(verdict), options, facts.settings)));
  if (accepted.length < verdicts.length) markRefused();
}

function describeVerdict(
  verdict: BaselineVerdict,
  isRefused: boolean,
  { deny, dryRun }: IsolateOptions,
  settings: Settings,
): string[] {
  const { namespace, broken, doubts, notes, isUnchanged } = verdict;
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
  if (broken.length > 0) {
    const calls = groupAlike(broken);
    const lines = calls.flatMap((alike) => [
      describeAlike(alike),
      `  ${adviseOnCut(alike[0].cut, settings)}`,
    ]);
    const isInside = broken.some(({ caller, callee }) => caller.namespace === callee.namespace);
    return [
      `${namespace} ${isUnchanged ? 'has this baseline already, and it cuts' : 'is left as it is, because its baseline would cut'} ${count(calls.length, 'logged call')}:`,
      ...indented(lines),
      ...indented(isInside ? ['--within-namespace would allow the calls between its own pods.'] : []),
      ...indented(doubts.map((doubt) => `Also, ${doubt}`)),
    ];
  }
  if (isRefused) return [`${namespace} is left as it is, unless you add --force:`, ...indented(doubts)];
  const effect =
    deny === 'none'
      ? 'its lookups go through the DNS proxy'
      : `its ${deny === 'both' ? 'ingress and egress are' : 'ingress is'} denied by default`;
  const outcome = isUnchanged
    ? 'has this baseline already'
    : `${dryRun ? 'would get' : 'gets'} a baseline: once that syncs, ${effect}`;
  return [
    `${namespace} ${outcome}.`,
    ...indented([...doubts.map((doubt) => `--force overrides: ${doubt}`), ...notes]),
  ];
}
