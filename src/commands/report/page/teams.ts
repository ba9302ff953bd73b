import { groupBy } from '../../../base/collections.ts';
import { compareText } from '../../../base/text.ts';
import type { GrantData } from '../data.ts';
import { filtersIn, link, type Address } from './address.ts';
import { counted, element, heading, paragraph, type Child } from './dom.ts';
import { givesAccess, grantsAt, serviceAt, type Between } from './model.ts';
import { table } from './table.ts';

/** The cells grow with the square of the teams. */
const MAX_TEAMS = 200;
/** Past this many columns, their names are written vertically. */
const MAX_WIDE_COLUMNS = 10;
/** A grid with longer names, or a dense one, is wider than paper. */
const LONGEST_PRINTED = 12;
const SHADES = 4;

export function teamsView(address: Address): Child {
  const grants = grantsAt(address).filter(({ from, to }) => from !== undefined && to !== undefined);
  const title = heading('Which team calls which');
  if (grants.length === 0) return [title, paragraph('empty', 'No grant matches these filters.')];

  const teamOf = (grant: GrantData, side: keyof Between): string => serviceAt(grant[side])?.team ?? '';
  const [callers = [], callees = []] = (['from', 'to'] as const).map((side) =>
    [...groupBy(grants, (grant) => teamOf(grant, side))]
      .sort(([, left], [, right]) => right.length - left.length)
      .map(([team]) => team),
  );
  const [rows = [], columns = []] = [callers, callees].map((teams) => teams.slice(0, MAX_TEAMS).sort());
  const pairs = groupBy(grants, (grant) => `${teamOf(grant, 'from')} ${teamOf(grant, 'to')}`);
  const most = [...pairs.values()].reduce((largest, { length }) => Math.max(largest, length), 1);
  const filters = filtersIn(address);

  const cell = (from: string, to: string): HTMLElement => {
    const between = pairs.get(`${from} ${to}`);
    if (!between) return element('td');
    const active = between.filter(givesAccess).length;
    const refused = between.length - active;
    const label = `${from} to ${to}: ${counted(active, 'active grant')}${refused > 0 ? `, ${refused} refused or expired` : ''}`;
    const shade = `shade-${Math.ceil((SHADES * active) / most)}`;
    const attributes = { class: shade, 'aria-label': label, title: label };
    const figures = [String(active), refused > 0 && element('sup', {}, `+${refused}`)];
    return element('td', {}, link({ ...filters, from, to }, figures, attributes));
  };
  const head = element(
    'tr',
    {},
    element('td', { class: 'corner' }, 'caller ↓ callee →'),
    columns.map((to) => element('th', { scope: 'col' }, link({ ...filters, to }, to))),
  );
  const body = rows.map((from) => {
    const header = element('th', { scope: 'row' }, link({ ...filters, from }, from));
    return element('tr', {}, header, ...columns.map((to) => cell(from, to)));
  });
  const isDense = columns.length > MAX_WIDE_COLUMNS;
  const matrix = element(
    'table',
    { class: isDense ? 'matrix dense' : 'matrix' },
    element('thead', {}, head),
    element('tbody', {}, body),
  );

  const isPrinted = !isDense && rows.concat(columns).every(({ length }) => length <= LONGEST_PRINTED);
  const grid = [
    paragraph(
      'aside',
      'A row is what a team depends on, and a column is who depends on it. Each number counts active grants and leads to them; a red one adds those refused or expired.',
    ),
    Math.max(callers.length, callees.length) > MAX_TEAMS &&
      paragraph(
        'notice',
        `Only the ${MAX_TEAMS} teams with the most grants are in the grid. The list below has all.`,
      ),
    element('div', { class: 'scroller' }, matrix),
  ];
  return [
    title,
    element('div', { class: !isPrinted && 'unprinted' }, grid),
    element('h3', {}, 'By pair of teams'),
    table(
      [...pairs].sort(([left], [right]) => compareText(left, right)).map(([, between]) => between),
      [
        { title: 'Calling team', cell: ([first]) => teamOf(first, 'from') },
        { title: 'Called team', cell: ([first]) => teamOf(first, 'to') },
        { title: 'Active', cell: (between) => String(between.filter(givesAccess).length) },
        {
          title: 'Refused or expired',
          cell: (between) => String(between.filter((each) => !givesAccess(each)).length),
        },
      ],
      '',
    ),
  ];
}
