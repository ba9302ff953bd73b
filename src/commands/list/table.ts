import { formatPorts, hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { printable, truncate } from '../../base/text.ts';
import { describeApproval, formatExpiry, referenceLines, routeLines } from '../../cli/output/values.ts';
import type { Colours } from '../../cli/terminal.ts';
import type { AuditRow } from '../../cluster/drift.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';

const LONGEST_CELL = 120;
const UNKNOWN = '?';
const INDENT = '  ';
/** The states of a live grant that only the cluster's message explains. */
const CLUSTER_FAULTS = [
  'Frozen',
  'CeilingUnreadable',
  'SettingsUnusable',
  'Altered',
  'NameTaken',
  'RejectedByCilium',
  'KindNotServed',
  'Withdrawing',
  'Creating',
];

type GrantCells = ReturnType<typeof toCells>;

/** The widest layout that fits in `width`, which is 0 for a pipe. Every layout shows every field. */
export function listTable(rows: readonly AuditRow[], now: number, colours: Colours, width = 0): string {
  if (rows.length === 0) return '';
  const entries = rows.map((row) => toCells(row, now, colours));
  const room = width > 0 ? width : Infinity;
  const lines =
    asTable(entries, colours, room, 'beside') ??
    asTable(entries, colours, room, 'below') ??
    entries.flatMap((entry) => ['', ...asParagraph(entry, room)]).slice(1);
  return lines.map((line) => `${line}\n`).join('');
}

/** A grant as text that is safe to print. It has a line for each route, so that an audit hides none. */
function toCells(row: AuditRow, now: number, colours: Colours) {
  const { name, subject, target, grant, state, drift } = row;
  const cell = (text: string): string => printable(truncate(text, LONGEST_CELL));
  const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, ' ');
  const isSoon = expiresSoon(grant?.expiresAt, now);
  const paintAccepted =
    isSoon || row.isEnforced === false || (drift ?? 'same') !== 'same' ? colours.yellow : String;
  return {
    name: cell(name || UNKNOWN),
    from: subject ? formatService(subject) : UNKNOWN,
    to: target ? formatService(target) : UNKNOWN,
    ports: grant ? (hasNetwork(grant) ? formatPorts(grant) : 'none') : UNKNOWN,
    routes: grant ? [...routeLines(grant), ...referenceLines(grant)] : [UNKNOWN],
    expires: grant ? formatExpiry(grant.expiresAt) + (isSoon ? ' (soon)' : '') : UNKNOWN,
    state: cell(state) + (row.isEnforced === false ? ', not enforced' : ''),
    git: drift,
    reason: cell(oneLine(grant?.reason ?? '')),
    outside: printable(row.outside?.join(', ') ?? ''),
    approved: (row.approvals ?? []).map((approval) => cell(oneLine(describeApproval(approval)))),
    error: [CLUSTER_FAULTS.includes(state) && printable(oneLine(row.message ?? '')), row.delay]
      .filter(Boolean)
      .join('. '),
    paint: state === 'Accepted' ? paintAccepted : colours.red,
  };
}

/** Undefined when it is wider than `room`. */
function asTable(
  entries: readonly GrantCells[],
  colours: Colours,
  room: number,
  reasons: 'beside' | 'below',
): string[] | undefined {
  const hasGit = entries.some(({ git }) => git);
  const last = (git: string, reason: string): string[] => [
    ...(hasGit ? [git] : []),
    ...(reasons === 'beside' ? [reason] : []),
  ];
  const header = ['NAME', 'FROM', 'TO', 'PORTS', 'ROUTES', 'EXPIRES', 'STATE', ...last('GIT', 'REASON')];
  const blocks = entries.map(({ name, from, to, ports, routes, expires, state, git = '', ...entry }) => ({
    rows: [
      [name, from, to, ports, routes[0] ?? '', expires, state, ...last(git, entry.reason)],
      ...routes.slice(1).map((route) => ['', '', '', '', route]),
    ],
    notes: [
      reasons === 'below' ? entry.reason : '',
      entry.outside && `outside: ${entry.outside}`,
      ...entry.approved.map((text) => `approved ${text}`),
      entry.error,
    ].filter(Boolean),
    paint: entry.paint,
  }));

  const all = [header, ...blocks.flatMap(({ rows }) => rows)];
  const widths = header.map((_, column) =>
    all.reduce((widest, cells) => Math.max(widest, cells[column]?.length ?? 0), 0),
  );
  const align = (cells: string[]): string =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd();
  if (all.some((cells) => align(cells).length > room)) return undefined;
  return [
    colours.bold(align(header)),
    ...blocks.flatMap(({ rows, notes, paint }) =>
      [...rows.map(align), ...notes.flatMap((note) => wrap(INDENT, note, room))].map((line) => paint(line)),
    ),
  ];
}

function asParagraph(entry: GrantCells, room: number): string[] {
  const field = (label: string, ...values: (string | undefined)[]): string[] =>
    values.flatMap((value, index) =>
      value ? wrap(`${INDENT}${(index === 0 ? label : '').padEnd(9)}`, value, room) : [],
    );
  return [
    ...wrap('', `${entry.name}  ${entry.state}`, room).map((line) => entry.paint(line)),
    ...field('from', entry.from),
    ...field('to', entry.to),
    ...field('outside', entry.outside),
    ...field('ports', entry.ports),
    ...field('allows', ...entry.routes),
    ...field('expires', entry.expires),
    ...field('approved', ...entry.approved),
    ...field('git', entry.git),
    ...field('reason', entry.reason),
    ...field('error', entry.error),
  ];
}

/** Breaks at spaces where it can, and lines the rest up under the first line. */
function wrap(prefix: string, text: string, room: number): string[] {
  const most = Math.max(1, room - prefix.length);
  if (text.length <= most) return [prefix + text];
  const pieces = text.match(new RegExp(`\\S.{0,${most - 1}}(?= |$)|\\S{1,${most}}`, 'gu')) ?? [];
  return pieces.map((piece, index) => (index === 0 ? prefix : ' '.repeat(prefix.length)) + piece.trimEnd());
}
