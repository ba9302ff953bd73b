import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { environment, grant } from '../support/documents.js';
import { PROJECT } from '../support/paths.js';
import { workspaceOf } from '../support/workspace.js';
import { closed } from './policies.js';

const DATA = join(PROJECT, 'test/data/cilium-verdicts.jsonl.gz');

/** Generated sets of policies, each with the verdicts of Cilium's policy engine. */
export const SETS = gunzipSync(readFileSync(DATA)).toString().trim().split('\n').map(JSON.parse);

const HOMES = {
  'alpha/shop/dev': ['orders', 'cart'],
  'bravo/dispatch/dev': ['intake', 'tracking'],
  'charlie/billing/dev': ['invoices'],
};
const APPS = Object.entries(HOMES).flatMap(([home, apps]) => apps.map((app) => [app, home]));
const SERVICES = Object.fromEntries(APPS.map(([app, home]) => [app, `${home}/${app}`]));

export const NAMESPACES = Object.fromEntries(APPS.map(([app, home]) => [app, home.replaceAll('/', '-')]));
export const REQUESTS = ['GET /a', 'POST /shipments', 'DELETE /admin'];
export const CALLS = APPS.flatMap(([from, home]) =>
  APPS.filter(([, other]) => other !== home).flatMap(([to]) =>
    [8080, 9090].map((port) => ({ key: `${from}>${to}:${port}`, from, to, port })),
  ),
);
export const BASELINE = [...new Set(Object.values(NAMESPACES))].map(closed);

export function grantsOf({ grants }) {
  return grants.map(({ from, to, port, routes }, index) =>
    grant({
      name: `grant-${index}`,
      subject: SERVICES[from],
      target: SERVICES[to],
      ports: [port],
      http: routes?.map((route) => ({ method: route.split(' ')[0], path: route.split(' ')[1] })),
    }),
  );
}

export function workspaceWith(grants) {
  const environments = Object.entries(HOMES).map(([id, services]) => environment(id, { services }));
  return workspaceOf({ grants, environments });
}
