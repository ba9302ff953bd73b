// Under a Crossplane that watches the resources that a function requires.
import { setTimeout as sleep } from 'node:timers/promises';
import { CEILINGS, GITOPS, namespace } from '../test/support/cluster-objects.js';
import { lacking, programs } from '../test/support/crossplane-programs.js';
import { ceiling, entry, layOut, settings } from '../test/support/documents.js';
import { writeRepository } from '../test/support/files.js';
import { create, ENTRIES } from '../test/support/planted.js';
import { eventually } from '../test/support/processes.js';
import { numbered, reportExpiry, startServing, sumOf, TEAM_SIZE } from './live-grants.js';
import { report, skip } from './report.js';

const OUR_REQUESTS =
  /^apiserver_request_total\{.*resource="(service(grant|namespace)\w*|ciliumnetworkpolicies)".*verb="(?!WATCH)/;
const CATALOG = [
  ...['alpha', 'capped', 'removed'].map((team) =>
    entry(team, `${team}/shop/dev`, { services: { orders: {} } }),
  ),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
];

/** Over one period, which Crossplane lengthens by up to a tenth. */
async function idleRequestsPerMinute(cluster, seconds) {
  const requests = async () => sumOf(await cluster.must('GET', '/metrics'), OUR_REQUESTS);
  await cluster.setReconcileSeconds(seconds);
  await cluster.whenQuiet();
  const before = await requests();
  await sleep(seconds * 1100);
  return ((await requests()) - before) / (seconds / 60);
}

export async function benchWatching() {
  const missing = lacking('cli', 'watchingCore', 'watchingCrds', 'isolation');
  if (missing) return skip('all', missing);
  const root = writeRepository(layOut(settings({ catalog: true, reconcileSeconds: 600 })));
  const cluster = await startServing({ root, core: programs.watchingCore, coreCrds: programs.watchingCrds });
  await cluster.apply(...CATALOG.map(({ metadata }) => namespace(metadata.name)));
  for (const each of CATALOG) await eventually(() => create(cluster, each, GITOPS));
  await cluster.createUntilReady(['warm-up']);
  const expiries = await reportExpiry(cluster, 'at one instant, at 600 s', 0);

  async function reportRevocation(what, team, revoke) {
    const names = numbered(team, TEAM_SIZE);
    await cluster.createUntilReady(names, () => ({ subject: `${team}/shop/dev/orders` }));
    await cluster.whenQuiet();
    const startedAt = Date.now();
    await revoke();
    const seconds = (Math.max(...(await cluster.whenWithdrawn(names))) - startedAt) / 1000;
    report(`${what} revokes ${TEAM_SIZE} grants / as many expire`, seconds / expiries, {
      unit: 'x',
      limit: 2,
      detail: `${seconds.toFixed(1)} s / ${expiries.toFixed(1)} s`,
    });
  }

  // As shipped, the function never asks for the ceilings: Crossplane sends them in the first call.
  await reportRevocation('a new ceiling', 'capped', () =>
    cluster.must('POST', CEILINGS, { body: ceiling({ deniedTeams: ['capped'] }), as: GITOPS }),
  );
  await reportRevocation('a removed entry', 'removed', () => cluster.must('DELETE', `${ENTRIES}/removed`));

  await cluster.createUntilReady(numbered('idle', 2 * TEAM_SIZE));
  const [usual, seldom] = [
    await idleRequestsPerMinute(cluster, 60),
    await idleRequestsPerMinute(cluster, 600),
  ];
  report('idle requests at 600 s / at 60 s', seldom / usual, {
    unit: 'x',
    limit: 0.11,
    detail: `${seldom.toFixed(0)} / ${usual.toFixed(0)} a minute`,
  });
  await cluster.stop();
}
