import { listFew } from '../../../base/text.ts';
import type { Closure } from '../../../network/closure.ts';
import type { NetworkData } from '../data.ts';
import { link } from './address.ts';
import { badge, formatTime, grantLink } from './cells.ts';
import { aside, code, counted, element, heading, paragraph, type Child } from './dom.ts';
import { PROBLEM_COLUMNS } from './findings.ts';
import { report } from './model.ts';
import { table, type Column } from './table.ts';

const CLOSURES: Record<Closure, readonly [label: string, tone: string]> = {
  closed: ['Closed', 'good'],
  partly: ['Some pods', 'warning'],
  cluster: ['Open to all pods', 'bad'],
  world: ['Open to the world', 'bad'],
  open: ['Open', 'bad'],
  unknown: ['Not known', ''],
};

const NAMESPACE_COLUMNS: readonly Column<NetworkData['namespaces'][number]>[] = [
  { title: 'Namespace', cell: ({ name }) => name },
  {
    title: 'To callers',
    cell: ({ ingress }) => badge(...CLOSURES[ingress]),
    sort: { key: 'in', by: ({ ingress }) => ingress },
  },
  {
    title: 'For its own calls',
    cell: ({ egress }) => badge(...CLOSURES[egress]),
    sort: { key: 'out', by: ({ egress }) => egress },
  },
];

const OUTSIDE_COLUMNS: readonly Column<NetworkData['outside'][number]>[] = [
  { title: 'Call', cell: ({ call }) => call },
  { title: 'Ports', cell: ({ ports }) => ports },
  { title: 'Named by', cell: ({ grant, rule }) => (grant === undefined ? code(rule) : grantLink(grant)) },
];

const APPROVAL_COLUMNS: readonly Column<NetworkData['approvals'][number]>[] = [
  { title: 'Approved call', cell: ({ call, entry }) => [call, aside(`in the entry ${entry}`)] },
  { title: 'Ports', cell: ({ ports }) => ports },
  {
    title: 'Until',
    cell: ({ until }) => [
      formatTime(until),
      Date.parse(until) <= Date.parse(report.now) && [' ', badge('Lapsed', 'bad')],
    ],
  },
  { title: 'Because', cell: ({ because }) => element('div', { class: 'text' }, because) },
  {
    title: 'Used by',
    cell: ({ grants }) => (grants.length > 0 ? grants.map((name) => aside(grantLink(name))) : 'No grant'),
  },
];

export function networkView(): Child {
  const { namespaces, outside, approvals, unreadFiles, unreadApprovals, hasPolicies, accepted } =
    report.network;
  const having = (closure: Closure): number => namespaces.filter(({ ingress }) => ingress === closure).length;
  const unknown = having('unknown');
  const ungoverned = report.problems.filter(({ reason }) => reason === 'Ungoverned');
  const unjudged = (): Child => [
    unknown > 0 &&
      paragraph('notice', `Not judged: ${counted(unknown, 'namespace')} with no readable policy given.`),
    unreadFiles.length > 0 &&
      paragraph(
        'notice',
        link({ view: 'findings' }, `Not judged: ${counted(unreadFiles.length, 'policy file')}`),
        ` (${listFew(unreadFiles)}), which may allow or deny more.`,
      ),
  ];
  const unenforced = report.grants.filter(({ isEnforced }) => isEnforced === false).length;
  return [
    heading(
      unknown > 0 && unknown === namespaces.length
        ? 'It is not known which namespaces are closed'
        : `${having('closed')} of ${counted(namespaces.length, 'namespace')} closed to callers`,
    ),
    unjudged(),
    paragraph(
      'aside',
      'A closed namespace denies by default whatever no grant or policy allows. ',
      unenforced > 0 &&
        link(
          { state: 'unenforced' },
          `${counted(unenforced, 'grant')} not enforced, so that others get in too.`,
        ),
    ),
    table(namespaces, NAMESPACE_COLUMNS, 'No namespace is known.'),
    element('h3', {}, 'What leaves or enters the cluster'),
    unjudged(),
    paragraph('aside', 'A namespace that is not closed needs neither a grant nor a rule for this.'),
    table(outside, OUTSIDE_COLUMNS, 'No grant, and no rule that was given, names anything outside.'),
    element('h3', {}, 'Approvals'),
    unreadApprovals > 0 &&
      paragraph(
        'notice',
        link(
          { view: 'findings' },
          `Not listed: what ${counted(unreadApprovals, 'fault')} in the catalog made unreadable.`,
        ),
      ),
    table(approvals, APPROVAL_COLUMNS, 'The catalog has none.'),
    element('h3', {}, 'What other policies allow between teams with no grant'),
    unjudged(),
    report.notices.length > 0 &&
      paragraph(
        'notice',
        link({ view: 'findings' }, `See also the gate's ${counted(report.notices.length, 'notice')}.`),
      ),
    table(
      [...ungoverned, ...accepted],
      PROBLEM_COLUMNS,
      hasPolicies ? 'None was found in the policies given.' : 'Not judged: no other policies were given.',
    ),
  ];
}
