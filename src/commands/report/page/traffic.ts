import type { CallData } from '../data.ts';
import { FILTER_KEYS, type Address } from './address.ts';
import { badge, grantLink } from './cells.ts';
import { aside, code, counted, element, heading, notices, paragraph, partOf, type Child } from './dom.ts';
import { PARTY_COLUMNS } from './grants.ts';
import { hasWords, isBetween, report } from './model.ts';
import { table, type Column } from './table.ts';

const STANDINGS = {
  granted: '',
  missing: 'No grant',
  own: 'Within a team',
  policies: 'Other policies allow it',
  dns: 'DNS',
};

const COLUMNS: readonly Column<CallData>[] = [
  ...PARTY_COLUMNS,
  {
    title: 'Call',
    cell: ({ what, hosts, alike }) => [
      code(what),
      hosts !== '' && aside(hosts),
      alike.length > 0 && aside(`and ${counted(alike.length, 'path')} like it`),
    ],
  },
  {
    title: 'Outcome',
    cell: ({ seen, caveat }) => [
      seen === 'passed' ? 'Passed' : badge('Blocked', 'warning'),
      caveat && aside(caveat),
    ],
  },
  {
    title: 'Connections',
    cell: ({ connections }) => connections.toLocaleString('en'),
    sort: { key: 'connections', by: ({ connections }) => String(connections).padStart(16) },
  },
  {
    title: 'Grant',
    cell: ({ grant, standing }) =>
      grant === undefined
        ? badge(STANDINGS[standing], standing === 'missing' ? 'bad' : '')
        : grantLink(grant),
  },
];

export function trafficView(address: Address): Child {
  const { coverage = '', calls = [], outside = [], unmatched = [] } = report.flows ?? {};
  const isMissing = ({ standing }: CallData): boolean => standing === 'missing';
  const shown = calls
    .filter((call) =>
      isBetween(call, address, () => [
        call.what,
        call.hosts,
        call.alike,
        call.seen,
        call.grant ?? STANDINGS[call.standing],
      ]),
    )
    .sort((left, right) => Number(isMissing(right)) - Number(isMissing(left)));
  const isByParty = FILTER_KEYS.some((key) => key !== 'q' && address[key]);
  const list = (title: string, lines: readonly string[]): Child => {
    const found = lines.filter((line) => hasWords(address.q, () => line));
    return (
      lines.length > 0 && [
        element('h3', {}, `${title}: ${partOf(found.length, lines.length, 'row')}`),
        isByParty && paragraph('aside', 'Only the search narrows this list.'),
        table(found, [{ title: 'Seen', cell: String }], 'None matches the search.'),
      ]
    );
  };
  return [
    heading(
      calls.length === 0
        ? 'No call was judged'
        : `${partOf(shown.length, calls.length, 'call')} between known services, ${shown.filter(isMissing).length} with no grant`,
    ),
    notices(report.flows?.notices),
    paragraph('aside', `The log has ${coverage}. A call that the log does not show may still be needed.`),
    table(
      shown,
      COLUMNS,
      calls.length === 0
        ? 'The log has none between two known services.'
        : 'No call between known services matches these filters.',
    ),
    list('With the world, nodes and other clusters', outside),
    list('Pods that no service matches', unmatched),
  ];
}
