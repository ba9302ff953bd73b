// How each fact about a grant is shown, in a table and on the grant's own view alike.
import type { GrantData, Problem } from '../data.ts';
import { link } from './address.ts';
import { aside, code, counted, element, type Child } from './dom.ts';
import { givesAccess, report, serviceAt } from './model.ts';

const DAY = 24 * 60 * 60 * 1000;
const STATUSES = {
  active: ['Active', 'good'],
  expiring: ['Expires soon', 'warning'],
  expired: ['Expired', 'bad'],
  refused: ['Refused', 'bad'],
} as const;
const USES = { Seen: ['Seen', 'good'], NotSeen: ['Not seen', 'warning'], Unknown: ['Unknown', ''] } as const;

export function badge(text: string, tone: string): HTMLElement {
  return element('span', { class: `badge ${tone}` }, text);
}

export function formatTime(instant: string): string {
  return `${instant.slice(0, 10)} ${instant.slice(11, 16)} UTC`;
}

export function grantLink(name: string): HTMLElement {
  return link({ view: 'grant', grant: name }, name || '(no name)');
}

export function serviceCell(index: number | undefined): Child {
  const service = serviceAt(index);
  if (!service) return aside('unreadable');
  const { id, name, team, product, stage, pods } = service;
  return [
    link({ view: 'services', service: id }, name),
    pods === 'every pod' && [' ', badge('every pod', '')],
    aside([`${team}/`, `${product}/`, stage].map((part) => element('span', { class: 'whole' }, part))),
  ];
}

/** What a refused grant asks for is struck out, since it allows none of it. */
export function allowsCell(grant: GrantData): Child {
  const { ports, isWholePort, routes, references, authentication, expires } = grant;
  if (expires === undefined) return aside('unreadable');
  return element(
    givesAccess(grant) ? 'div' : 's',
    {},
    element('div', {}, ports ?? 'No port', isWholePort && [' ', badge('whole port', '')]),
    routes.map((route) => element('code', { class: 'route' }, route)),
    references.map((line) => aside(line)),
    authentication && aside('with mutual authentication'),
  );
}

export function expiryCell(
  { expires }: GrantData,
  format = (instant: string) => instant.slice(0, 10),
): Child {
  if (expires === undefined) return aside('unreadable');
  if (expires === 'never') return 'Never';
  const left = Date.parse(expires) - Date.parse(report.now);
  const days = Math.floor(Math.abs(left) / DAY);
  const span = days === 0 ? 'under a day' : counted(days, 'day');
  return [
    element('time', { title: formatTime(expires) }, format(expires)),
    aside(left > 0 ? `in ${span}` : `${span} ago`),
  ];
}

export function problemLine({ reason, message }: Problem): HTMLElement {
  return element('div', { class: 'problem' }, element('b', {}, reason), ' ', message);
}

export function stateCell(grant: GrantData): Child {
  const [label, tone] = STATUSES[grant.status];
  return [
    badge(label, tone),
    grant.isUnenforced && [' ', badge('Not enforced', 'warning')],
    givesAccess(grant) && grant.problems.length > 0 && [' ', badge('Fails the gate', 'bad')],
    grant.problems.filter(({ reason }) => reason !== 'Expired').map(problemLine),
  ];
}

export function useCell({ use }: GrantData): Child {
  if (!use) return undefined;
  const [label, tone] = USES[use.state];
  const isPartly = use.state === 'Seen' && use.unused.length > 0;
  return [
    badge(isPartly ? 'Partly seen' : label, tone),
    use.state === 'Seen' && aside(counted(use.connections, 'connection')),
  ];
}

/** The commit that added or last changed a grant. */
export function commitCell(grant: GrantData, which: 'added' | 'changed', detail: 'brief' | 'full'): Child {
  const commit = report.commits[grant[which] ?? -1];
  if (!commit) return aside(grant.added === undefined ? 'not committed' : 'its file has uncommitted edits');
  const { id, date, author, subject, isBoundary } = commit;
  const when = element('time', {}, detail === 'full' ? formatTime(date) : date.slice(0, 10));
  if (isBoundary) return [when, aside(detail === 'full' ? 'or earlier: the clone is shallow' : 'or earlier')];
  if (detail === 'brief')
    return [when, aside(element('code', { title: `${author}: ${subject}` }, id.slice(0, 7)))];
  return [when, ` by ${author}`, element('div', {}, subject), aside(code(id))];
}
