import { compareText } from '../../../base/text.ts';
import type { ServiceData } from '../data.ts';
import { link, type Address } from './address.ts';
import { serviceCell } from './cells.ts';
import { code, element, heading, paragraph, partOf, type Child } from './dom.ts';
import { grantsTable } from './grants.ts';
import { givesAccess, grantsWith, hasWords, namesOf, report, serviceAt, type Between } from './model.ts';
import { neighbours } from './neighbours.ts';
import { table, type Column } from './table.ts';

type ServiceRow = ServiceData & { readonly index: number };

function countColumn(title: string, side: keyof Between): Column<ServiceRow> {
  const other = side === 'to' ? 'from' : 'to';
  const countOf = ({ index }: ServiceRow): string => {
    const active = grantsWith(side, index).filter(givesAccess);
    return String(new Set(active.map((grant) => grant[other])).size);
  };
  return { title, cell: countOf, sort: { key: `count-${side}`, by: (row) => countOf(row).padStart(9) } };
}

const COLUMNS: readonly Column<ServiceRow>[] = [
  {
    title: 'Service',
    cell: ({ index }) => serviceCell(index),
    sort: { key: 'name', by: ({ name }) => name },
  },
  {
    title: 'Namespace',
    cell: ({ namespace, isOutside }) => namespace ?? (isOutside ? 'outside the cluster' : 'not known'),
  },
  { title: 'Pods', cell: ({ pods }) => code(pods) },
  countColumn('Callers', 'to'),
  countColumn('Callees', 'from'),
];

export function servicesView({ q, team, stage }: Address): Child {
  const rows = report.services
    .map((service, index) => ({ ...service, index }))
    .filter(
      (row) =>
        (!team || row.team === team) && (!stage || row.stage === stage) && hasWords(q, () => namesOf(row)),
    )
    .sort((left, right) => compareText(left.id, right.id));
  return [
    heading(partOf(rows.length, report.services.length, 'service')),
    paragraph('aside', 'Choose one to see who can reach it, and what it can reach.'),
    table(rows, COLUMNS, 'No service matches these filters.'),
  ];
}

export function serviceView({ service: id = '' }: Address): Child {
  const index = report.services.findIndex((each) => each.id === id);
  const service = serviceAt(index);
  if (!service) return [heading(id), paragraph('empty', 'This report has no service of that name.')];
  const { name, team, namespace, pods, shares, isOutside } = service;
  const [inbound, outbound] = [grantsWith('to', index), grantsWith('from', index)];
  const others = shares.flatMap((each) => serviceAt(each)?.name ?? []);
  return [
    heading(id),
    paragraph(
      'aside',
      ['Team ', link({ team }, team), '. '],
      namespace && ['Namespace ', code(namespace), ', ', code(pods), '. '],
      isOutside && [
        'Outside the cluster: ',
        code(pods),
        '. Another outside service may have some of these addresses too. ',
      ],
      others.length > 0 &&
        `It ${isOutside ? 'is part of' : 'shares pods with'} ${others.join(', ')}, whose grants are included.`,
    ),
    paragraph(
      'aside',
      'These are grants. What other policies allow, and whether its namespace is closed, is under ',
      link({ view: 'network' }, 'Network'),
      '.',
    ),
    neighbours(service, inbound, outbound),
    element('h3', {}, `Who can reach ${name}`),
    grantsTable(inbound, 'No grant lets anything reach it.'),
    element('h3', {}, `What ${name} can reach`),
    grantsTable(outbound, 'No grant lets it reach anything.'),
  ];
}
