import type { CallData } from '../data.ts';
import type { Address } from './address.ts';
import { badge, grantLink } from './cells.ts';
import { code, counted, heading, paragraph, type Child } from './dom.ts';
import { PARTY_COLUMNS } from './grants.ts';
import { isBetween, report } from './model.ts';
import { table, type Column } from './table.ts';

const COLUMNS: readonly Column<CallData>[] = [
  ...PARTY_COLUMNS,
  { title: 'Call', cell: ({ what }) => code(what) },
  { title: 'Outcome', cell: ({ seen }) => (seen === 'passed' ? 'Passed' : badge('Blocked', 'warning')) },
  {
    title: 'Connections',
    cell: ({ connections }) => connections.toLocaleString('en'),
    sort: { key: 'connections', by: ({ connections }) => String(connections).padStart(16) },
  },
  {
    title: 'Grant',
    cell: (call) => {
      if (call.grant !== undefined) return grantLink(call.grant);
      return call.needsGrant ? badge('No grant', 'bad') : 'None needed';
    },
  },
];

export function trafficView(address: Address): Child {
  const { coverage = '', gaps = [], calls = [] } = report.flows ?? {};
  const shown = calls
    .filter((call) => isBetween(call, address, () => [call.what, call.seen, call.grant ?? 'no grant']))
    .sort((left, right) => Number(right.needsGrant) - Number(left.needsGrant));
  const ungranted = shown.filter(({ needsGrant }) => needsGrant).length;
  return [
    heading(`${counted(shown.length, 'call')} seen, ${ungranted} between teams with no grant`),
    paragraph('aside', `The log has ${coverage}. A call that the log does not show may still be needed.`),
    gaps.map((gap) => paragraph('notice', gap)),
    table(shown, COLUMNS, 'No call matches these filters.'),
  ];
}
