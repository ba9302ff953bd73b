import type { GrantData } from '../data.ts';
import { link, type Address } from './address.ts';
import { allowsCell, expiryCell, formatTime, grantLink, serviceCell, stateCell, useCell } from './cells.ts';
import { aside, code, definitions, element, heading, paragraph, partOf, type Child } from './dom.ts';
import { dateCell, historyOf, landingOf } from './history.ts';
import { grantsAt, report, serviceAt, STATES, type Between } from './model.ts';
import { table, type Column } from './table.ts';

const hasHistory = report.whyNoHistory === undefined;

export const PARTY_COLUMNS = (['from', 'to'] as const).map((side): Column<Between> => ({
  title: side === 'from' ? 'Caller' : 'Callee',
  cell: (row) => serviceCell(row[side]),
  sort: { key: side, by: (row) => serviceAt(row[side])?.id ?? '' },
}));

const HISTORY_COLUMNS = (['added', 'changed'] as const).map((which): Column<GrantData> => ({
  title: which === 'added' ? 'Added' : 'Changed',
  cell: (grant) => dateCell(grant, which),
  sort: { key: which, by: (grant) => landingOf(grant, which)?.committed ?? 'uncommitted' },
}));

const COLUMNS: readonly Column<GrantData>[] = [
  {
    title: 'Grant',
    cell: ({ name, reason }) => [
      grantLink(name),
      reason && element('div', { class: 'aside reason' }, reason),
    ],
    sort: { key: 'name', by: ({ name }) => name },
  },
  ...PARTY_COLUMNS,
  { title: 'Allows', cell: allowsCell },
  { title: 'Expires', cell: expiryCell, sort: { key: 'expires', by: ({ expires }) => expires ?? '' } },
  { title: 'State', cell: stateCell },
  ...(report.flows ? [{ title: 'Use', cell: useCell }] : []),
  ...(hasHistory ? HISTORY_COLUMNS : []),
];

export function grantsTable(grants: readonly GrantData[], whenEmpty: string): HTMLElement {
  return table(grants, COLUMNS, whenEmpty);
}

export function grantsView(address: Address): Child {
  const grants = grantsAt(address);
  const whenEmpty =
    report.grants.length === 0 ? 'There are no grants yet.' : 'No grant matches these filters.';
  const { coverage, notices: gaps = [] } = report.flows ?? {};
  return [
    tiles(address),
    heading(partOf(grants.length, report.grants.length, 'grant')),
    coverage && paragraph('notice', [`Use is judged by a log with ${coverage}.`, ...gaps].join(' ')),
    grantsTable(grants, whenEmpty),
  ];
}

/** How many of the grants that the other filters keep are in each state. Each tile turns its state on or off. */
function tiles(address: Address): HTMLElement {
  const grants = grantsAt({ ...address, state: undefined });
  const each = STATES.map(({ key, label, holds, tone = '' }) => {
    const amount = grants.filter(holds).length;
    const isOn = address.state === key;
    const content = [element('b', {}, amount.toLocaleString('en')), ' ', label];
    const attributes = { id: `tile-${key}`, class: amount > 0 && tone, 'aria-current': isOn && 'true' };
    return link({ ...address, state: isOn ? undefined : key }, content, attributes);
  });
  return element('nav', { class: 'tiles', 'aria-label': 'Grants by state' }, each);
}

export function grantView({ grant: name = '' }: Address): Child {
  const grants = report.grants.filter((grant) => grant.name === name);
  return [
    heading(name || '(no name)'),
    grants.length === 0 && paragraph('empty', 'This report has no grant of that name.'),
    grants.map((grant) => [
      definitions([
        ['State', stateCell(grant)],
        ['Caller', serviceCell(grant.from)],
        ['Callee', serviceCell(grant.to)],
        ['Allows', allowsCell(grant)],
        ['Expires', expiryCell(grant, formatTime)],
        ['Reason', grant.reason ? element('div', { class: 'text' }, grant.reason) : aside('none given')],
        ['Approved', grant.approvals?.map((line) => element('div', { class: 'text' }, line))],
        ['Use', grant.use && [useCell(grant), grant.use.unused.map((line) => aside(line))]],
        ['File', code(grant.file)],
      ]),
      hasHistory && historyOf(grant),
    ]),
  ];
}
