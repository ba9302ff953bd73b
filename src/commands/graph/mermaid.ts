import { EDGE_COLOURS, edgeLines, type Graph } from './graph.ts';

const ARROWS = { accepted: '-->', expiring: '==>', refused: '-.->' } as const;

export function graphMermaid({ teams, edges }: Graph): string {
  return [
    'flowchart LR',
    ...teams.flatMap(({ name, nodes }, index) => [
      `  subgraph team${index}[${label([name])}]`,
      ...nodes.map((node) => `    ${node.id}(${label(node.label)})`),
      '  end',
    ]),
    ...edges.map((edge) => `  ${edge.from} ${ARROWS[edge.status]}|${label(edgeLines(edge))}| ${edge.to}`),
    ...edges.flatMap(({ status }, index) =>
      status === 'accepted' ? [] : [`  linkStyle ${index} stroke:${EDGE_COLOURS[status]}`],
    ),
    '',
  ].join('\n');
}

/** Mermaid reads Markdown and icon names such as fa:fa-lock inside a label, but not in entity codes. */
function label(lines: readonly string[]): string {
  const escape = (line: string): string =>
    line.replace(/[^-A-Za-z0-9 /.,{}:]|:(?=[^ \d])/gu, (character) => `#${character.codePointAt(0) ?? 0};`);
  return `"${lines.map(escape).join('<br/>')}"`;
}
