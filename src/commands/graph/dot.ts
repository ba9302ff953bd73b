import { printable } from '../../base/text.ts';
import { EDGE_COLOURS, edgeLines, type Edge, type Graph, type Node } from './graph.ts';

const EDGE_STYLES = { accepted: 'solid', expiring: 'bold', refused: 'dashed' } as const;
/** A team's box is about as wide as this many of its edges are tall. */
const EDGES_PER_WIDTH = 5;

export function graphDot(graph: Graph): string {
  return [
    'digraph access {',
    `  graph [rankdir=LR, bgcolor=white, pad=0.2, nodesep=0.15, ranksep=0.35, fontname=Helvetica${packing(graph)}];`,
    '  node [shape=box, style="rounded,filled", fillcolor=white, color="#8c959f", margin="0.2,0.06", fontname=Helvetica];',
    '  edge [arrowsize=0.7];',
    ...graph.teams.flatMap(({ name, nodes, inner }, index) => [
      `  subgraph cluster_${index} {`,
      `    graph [label=<<b>${name}</b>>, tooltip="team ${name}", labeljust=l, style="rounded,filled", fillcolor="#f6f8fa", color="#d0d7de", margin=12];`,
      ...nodes.map(nodeStatement),
      ...inner.map(({ id }) => `    ${id};`),
      '  }',
    ]),
    ...graph.edges.flatMap(edgeStatements),
    '}\n',
  ].join('\n');
}

/** Sets the separate boxes out in a grid that is roughly square. */
function packing({ isSplit, teams, edges }: Graph): string {
  const columns = Math.ceil(Math.sqrt(edges.length / EDGES_PER_WIDTH));
  // Graphviz packs before it turns the drawing on its side, so it counts rows, and its right is the top.
  return isSplit ? `, pack=24, packmode="array_r${Math.ceil(teams.length / columns)}"` : '';
}

function nodeStatement(node: Node): string {
  const [name, place] = node.label;
  const label = `<font point-size="13">${name}</font><br/><font point-size="10" color="#57606a">${place}</font>`;
  return `    ${node.id} [label=<${label}>, tooltip="${place}/${name}"${node.isAtHome ? ', fillcolor="#ddf4ff"' : ''}];`;
}

/** The label is a node on the line: Graphviz draws other edges through a plain label, and loses it in a grid. */
function edgeStatements(edge: Edge): string[] {
  const { id, from, to, status, entry } = edge;
  const label = edgeLines(edge).join('\\n');
  const tooltip = asTooltip([entry.name, entry.grant?.reason ?? []].flat().join(': '));
  const colour = EDGE_COLOURS[status];
  const line = `style=${EDGE_STYLES[status]}, color="${colour}"`;
  return [
    `  ${id} [label="${label}", tooltip="${tooltip}", style=filled, penwidth=0, margin="0.15,0.03", height=0, fontsize=10, fontcolor="${colour}"];`,
    `  ${from} -> ${id} [${line}, arrowhead=none, headport=w];`,
    `  ${id} -> ${to} [${line}, tailport=e];`,
  ];
}

/**
 * The only free text in the graph, since the schema limits every other. Graphviz expands entities and
 * backslashes in a tooltip more than once, so they are replaced and not escaped.
 */
function asTooltip(text: string): string {
  return printable(text.replace(/\s+/g, ' ').trim())
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replaceAll('\\', '\u29f5')
    .replace(/&(?=#?\w*;)/g, '\uff06')
    .replaceAll('"', '\\"');
}
