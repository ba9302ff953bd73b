import type { Command } from 'commander';
import { CommandError, EXIT } from '../../base/exit.ts';
import { noteDoubts, noteSlips } from '../../cli/access.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { addFilterOptions, formatOption, nowOption, ROOT_HELP } from '../../cli/options.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { graphDot } from './dot.ts';
import { graphOf, type Graph } from './graph.ts';
import { graphMermaid } from './mermaid.ts';

const MAX_SVG_EDGES = 2000;

interface GraphOptions extends GrantFilter {
  readonly format: 'svg' | 'mermaid' | 'dot';
  readonly now: number;
}

export function addGraph(program: Command): void {
  const command = program
    .command('graph')
    .description('draw who may call what, with services grouped by team')
    .argument('[root]', ROOT_HELP, '.');
  addFilterOptions(command)
    .addOption(formatOption('svg', 'mermaid', 'dot'))
    .addOption(nowOption())
    .addHelpText('after', '\nExample:\n  servicegrant graph --to bravo > access.svg')
    .action(draw);
}

async function draw(root: string, options: GraphOptions): Promise<void> {
  const { format, now } = options;
  const access = openWorkspace(root, now);
  const records = access.entries.filter(matcherOf(options, access.facts));
  const graph = graphOf(records, now);

  noteDoubts(access, records);
  if (graph.edges.length === 0) {
    process.stderr.write('There is no grant to draw.\n');
    noteSlips(access.entries, options);
  }
  process.stdout.write(await { svg: graphSvg, mermaid: graphMermaid, dot: graphDot }[format](graph));
}

async function graphSvg(graph: Graph): Promise<string> {
  if (graph.edges.length > MAX_SVG_EDGES) {
    const message = `${graph.edges.length} grants are too many for one picture (the limit is ${MAX_SVG_EDGES}): narrow it with --to, --from or --stage, or use --format dot`;
    throw new CommandError(message, EXIT.usage);
  }
  const { instance } = await import('@viz-js/viz');
  return (await instance()).renderString(graphDot(graph), { format: 'svg' });
}
