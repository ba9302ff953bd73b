import { listFew } from '../../../base/text.ts';
import {
  currentAddress,
  FILTER_KEYS,
  filtersIn,
  hrefOf,
  link,
  type Address,
  type FilterKey,
} from './address.ts';
import { formatTime } from './cells.ts';
import { counted, element, fill, notices, paragraph, type Child } from './dom.ts';
import { createFilters } from './filters.ts';
import { findingsView } from './findings.ts';
import { grantsView, grantView } from './grants.ts';
import { report } from './model.ts';
import { networkView } from './network.ts';
import { rememberPlace, restorePlace } from './place.ts';
import { servicesView, serviceView } from './services.ts';
import { teamsView } from './teams.ts';
import { trafficView } from './traffic.ts';

const TABS = ['Grants', 'Teams', 'Services', 'Network', ...(report.flows ? ['Traffic'] : []), 'Findings'];

type PageView = [tab: string, draw: (address: Address) => Child, filters: readonly FilterKey[]];

function viewAt({ view, service }: Address): PageView {
  if (view === 'teams') return ['Teams', teamsView, FILTER_KEYS];
  if (view === 'services')
    return service ? ['Services', serviceView, []] : ['Services', servicesView, ['q', 'team', 'stage']];
  if (view === 'traffic' && report.flows)
    return ['Traffic', trafficView, FILTER_KEYS.filter((key) => !['expiring', 'state', 'use'].includes(key))];
  if (view === 'grant') return ['Grants', grantView, []];
  if (view === 'network') return ['Network', networkView, []];
  if (view === 'findings' || view === 'unread') return ['Findings', findingsView, []];
  return ['Grants', grantsView, FILTER_KEYS];
}

const tabs = TABS.map((name) => element('a', {}, name));
const filters = createFilters(draw);
const content = element('div');
const announcement = element('div', { role: 'status', class: 'unseen' });

function draw(): void {
  const address = currentAddress();
  const [current, view, offered] = viewAt(address);
  for (const tab of tabs) {
    tab.href = hrefOf({ view: tab.text.toLowerCase(), ...filtersIn(address) });
    tab.ariaCurrent = tab.text === current ? 'page' : null;
  }
  filters.show(address, offered);
  content.replaceChildren();
  fill(content, {}, view(address));
  announcement.textContent = content.querySelector('h2')?.textContent ?? '';
  document.title = `${announcement.textContent} · ${report.title}`;
}

function describeSource(): string {
  const shallow = report.isShallow ? ' The clone is shallow, so older changes are missing.' : '';
  return `As of ${formatTime(report.now)}.${report.whyNoHistory ? ` No history: ${report.whyNoHistory}.` : ` Commit ${report.head}${report.uncommitted.length > 0 ? ', with changes that are not committed' : ''}.${shallow}`}`;
}

function incompleteNotice(): HTMLElement {
  const faults = counted(report.unread, 'fault');
  const text = `Some files could not be read as grants, and are not counted here (${faults}).`;
  return paragraph('notice', 'This report is incomplete. ', link({ view: 'findings' }, text));
}

function uncommittedNotice(): HTMLElement {
  const files = link({ view: 'findings' }, listFew(report.uncommitted, 5));
  const text = 'This report is not of a commit. These differ from the last one, or git does not track them: ';
  return paragraph('notice', text, files, '.');
}

const title = element('h1', {}, 'Service grants ', element('span', {}, report.title));
const titleBlock = element('div', {}, title, paragraph('aside', describeSource()));
const caveat = 'This shows what these files allow. Policies that were not given can allow or deny more.';
document.body.append(
  element('header', {}, titleBlock, element('nav', { 'aria-label': 'Views' }, tabs)),
  element(
    'main',
    {},
    report.uncommitted.length > 0 && uncommittedNotice(),
    notices(
      report.submodules.map(
        (path) =>
          `The history of the submodule ${path} is not read, so any grant in it shows as not committed.`,
      ),
    ),
    report.unread > 0 && incompleteNotice(),
    filters.form,
    content,
    announcement,
  ),
  element('footer', { class: 'aside' }, caveat),
);
draw();
history.scrollRestoration = 'manual';
addEventListener('click', rememberPlace);

// A sort link or a tile is drawn anew, and keeps the focus. Any other link leads to the new view's heading.
addEventListener('hashchange', () => {
  const focused = document.activeElement?.id;
  draw();
  if (restorePlace()) return;
  const successor = focused ? document.getElementById(focused) : null;
  if (!successor) scrollTo(0, 0);
  (successor ?? content.querySelector('h2'))?.focus({ preventScroll: true });
});
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === filters.search || filters.form.hidden) return;
  event.preventDefault();
  filters.search.focus();
});
addEventListener('beforeprint', () => {
  for (const button of content.querySelectorAll<HTMLElement>('.show-all')) button.click();
});
