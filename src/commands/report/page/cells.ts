// How each fact about a grant is shown, in a table and on the grant's own view alike.
import type { GrantData, Problem } from '../data.ts';
import { link } from './address.ts';
import { aside, code, counted, element, type Child } from './dom.ts';
import { DAY, failsGate, givesAccess, problemsOf, report, serviceAt, USES } from './model.ts';

const STATUSES = {
  active: ['Active', 'good'],
  expiring: ['Expires soon', 'warning'],
  expired: ['Expired', 'bad'],
  refused: ['Refused', 'bad'],
} as const;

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
  const { id, name, team, product, stage, pods, isOutside } = service;
  return [
    link({ view: 'services', service: id }, name),
    pods === 'every pod' && [' ', badge('every pod', '')],
    aside([`${team}/`, `${product}/`, stage].map((part) => element('span', { class: 'whole' }, part))),
    isOutside && aside(code(pods)),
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

export function problemLine({ reason, message, severity }: Problem): HTMLElement {
  return element(
    'div',
    { class: `problem ${severity === 'error' ? 'bad' : 'warning'}` },
    element('b', {}, reason),
    ' ',
    message,
  );
}

function isInFileOf(grant: GrantData, problem: Problem): boolean {
  return problem.file.startsWith(grant.file.replace(/\d+$/, ''));
}

export function stateCell(grant: GrantData): Child {
  const [label, tone] = STATUSES[grant.status];
  return [
    badge(label, tone),
    grant.isEnforced === false && [' ', badge('Not enforced', 'warning')],
    grant.isEnforced === null && [' ', badge('May not be enforced', '')],
    grant.approvals && [' ', badge('Approved', '')],
    givesAccess(grant) && failsGate(grant) && [' ', badge('Fails the gate', 'bad')],
    problemsOf(grant)
      .filter(({ reason }) => reason !== 'Expired' && reason !== 'ExpiresSoon')
      .map((problem) => [
        problemLine(problem),
        !isInFileOf(grant, problem) && aside('at ', code(problem.file)),
      ]),
  ];
}

export function useCell({ use }: GrantData): Child {
  if (!use) return undefined;
  const [label, tone] = USES[use.state];
  return [badge(label, tone), use.connections > 0 && aside(counted(use.connections, 'connection'))];
}
