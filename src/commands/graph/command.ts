import type { Command } from 'commander';
import { usageError } from '../../base/exit.ts';
import { matcherOf, type GrantFilter } from '../../cli/filter.ts';
import { noteDoubts, noteSlips } from '../../cli/notes.ts';
import {
  addCommand,
  addFilterOptions,
  addRootArgument,
  formatOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { print, printAside } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { graphDot } from './dot.ts';
import { graphOf, type Graph } from './graph.ts';
import { graphMermaid } from './mermaid.ts';

const MAX_SVG_EDGES = 2000;

interface GraphOptions extends SharedOptions, GrantFilter {
  readonly format: 'svg' | 'mermaid' | 'dot';
}

export function addGraph(program: Command): void {
  const command = addCommand(program, 'graph', {
    summary: 'draw who may call what, with services grouped by team',
    examples: ['servicegrant graph --to bravo > access.svg'],
    shared: ['now'],
  });
  addFilterOptions(addRootArgument(command))
    .addOption(formatOption('svg', 'mermaid', 'dot'))
    .action((_, options: GraphOptions) => draw(options));
}

async function draw(options: GraphOptions): Promise<void> {
  const { root, format, now } = options;
  const workspace = openWorkspace(root, now);
  const entries = workspace.entries.filter(matcherOf(options, workspace.facts));
  const graph = graphOf(entries, now);

  noteDoubts(workspace, entries);
  if (graph.edges.length === 0) {
    printAside('There is no grant to draw.\n');
    noteSlips(workspace.entries, options);
  }
  print(await { svg: graphSvg, mermaid: graphMermaid, dot: graphDot }[format](graph));
}

async function graphSvg(graph: Graph): Promise<string> {
  if (graph.edges.length > MAX_SVG_EDGES) {
    const message = `${graph.edges.length} grants are too many for one picture (the limit is ${MAX_SVG_EDGES}): narrow it with --to, --from or --stage, or use --format dot`;
    throw usageError(message);
  }
  const { instance } = await import('@viz-js/viz');
  return (await instance()).renderString(graphDot(graph), { format: 'svg' });
}
