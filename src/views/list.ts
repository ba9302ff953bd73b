import { formatScope, scopesOf } from '../access/routes.ts';
import { formatPorts } from '../api/grant.ts';
import { formatRoute } from '../api/route.ts';
import { formatService } from '../api/service.ts';
import type { AuditRow } from '../audit/listing.ts';
import { printable, truncate } from '../document/text.ts';
import { expiresSoon } from '../rules/expiry.ts';
import type { Colours } from './colours.ts';
import { formatExpiry, instantOrNull, toJson } from './values.ts';

const LONGEST_CELL = 120;
const UNKNOWN = '?';

function toRecord({ name, subject, target, grant, state, message, file, drift }: AuditRow) {
  return {
    name,
    subject: subject ? formatService(subject) : null,
    target: target ? formatService(target) : null,
    ports: [...new Set(grant?.ports)],
    protocol: grant?.protocol ?? null,
    // Null means the whole port, which a malformed grant must not seem to open.
    routes: grant ? (grant.routes ?? null) : [],
    authentication: grant?.authentication ?? false,
    expiresAt: instantOrNull(grant?.expiresAt),
    state,
    message: message ?? null,
    reason: grant?.reason ?? null,
    file: file ?? null,
    git: drift ?? null,
  };
}

export function listJson(rows: readonly AuditRow[]): string {
  return toJson({ grants: rows.map(toRecord) });
}

export function listCsv(rows: readonly AuditRow[]): string {
  const header = Object.keys(toRecord({ name: '', state: '' }));
  const lines = rows.map(toRecord).map((record) =>
    Object.values({
      ...record,
      ports: record.ports.join(' '),
      routes: record.routes?.map(formatRoute).join(', ') ?? 'any traffic',
    }).map((value) => csvCell(String(value ?? ''))),
  );
  return [header, ...lines].map((cells) => `${cells.join(',')}\n`).join('');
}

/** A spreadsheet runs a cell that starts with = + - or @, and in some locales starts a cell at a semicolon. */
function csvCell(value: string): string {
  const text = printable(value).replace(/(^|;)(?=[\s"]*[-=+@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function listTable(rows: readonly AuditRow[], now: number, colours: Colours): string {
  if (rows.length === 0) return '';
  const hasDrift = rows.some(({ drift }) => drift);
  const header = [
    'NAME',
    'FROM',
    'TO',
    'PORTS',
    'ROUTES',
    'EXPIRES',
    'STATE',
    ...(hasDrift ? ['GIT'] : []),
    'REASON',
  ];
  const body = rows.map((row) => ({ lines: tableLines(row, now), paint: paintFor(row, now, colours) }));
  const blocks = [{ lines: [header], paint: colours.bold }, ...body];

  const all = blocks.flatMap(({ lines }) => lines);
  const widths = header.map((_, column) =>
    all.reduce((widest, cells) => Math.max(widest, cells[column]?.length ?? 0), 0),
  );
  const align = (cells: string[]): string =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd();
  return blocks.flatMap(({ lines, paint }) => lines.map((cells) => `${paint(align(cells))}\n`)).join('');
}

/** A line for each route, so that an audit hides none. */
function tableLines({ name, subject, target, grant, state, drift }: AuditRow, now: number): string[][] {
  const [route = UNKNOWN, ...moreRoutes] = grant ? scopesOf(grant).map(formatScope) : [];
  const cell = (text: string): string => printable(truncate(text, LONGEST_CELL));
  const first = [
    cell(name || UNKNOWN),
    subject ? formatService(subject) : UNKNOWN,
    target ? formatService(target) : UNKNOWN,
    grant ? formatPorts(grant) : UNKNOWN,
    route,
    grant ? formatExpiry(grant.expiresAt) + (expiresSoon(grant.expiresAt, now) ? ' (soon)' : '') : UNKNOWN,
    cell(state),
    ...(drift ? [drift] : []),
    cell(grant?.reason?.trim().replace(/\s*\n\s*/g, ' ') ?? ''),
  ];
  return [first, ...moreRoutes.map((another) => ['', '', '', '', another])];
}

function paintFor(
  { state, grant, drift = 'same' }: AuditRow,
  now: number,
  colours: Colours,
): (text: string) => string {
  if (state !== 'Accepted') return colours.red;
  return drift !== 'same' || expiresSoon(grant?.expiresAt, now) ? colours.yellow : String;
}
