import { once } from 'node:events';
import { inBatches, namespace } from '../test/support/cluster-objects.js';
import { servicegrantProcess } from '../test/support/command.js';
import { lacking } from '../test/support/crossplane-programs.js';
import { NEEDED } from '../test/support/crossplane.js';
import { plant, tokenWithRole } from '../test/support/planted.js';
import { createRelay } from '../test/support/relay.js';
import { numbered, startServing, TEAM_SIZE } from './live-grants.js';
import { report, skip } from './report.js';

const FLEET_SIZE = 1000;

async function reportStop(cluster, team) {
  const startedAt = Date.now();
  const { status, stderr } = await servicegrantProcess([
    'stop',
    '--team',
    team,
    '--kubeconfig',
    cluster.adminKubeconfig,
  ]);
  if (status !== 0) throw new Error(stderr);
  const detail = `confirmed after ${((Date.now() - startedAt) / 1000).toFixed(1)} s`;
  const seconds = (Math.max(...(await cluster.whenWithdrawn(numbered(team, TEAM_SIZE)))) - startedAt) / 1000;
  report(`stop to policies gone, ${TEAM_SIZE} grants, Crossplane ${team}`, seconds, {
    unit: ' s',
    limit: 3,
    detail,
  });
}

/** A further page belongs to the list that it continues. */
async function countDoctorsCalls(cluster, token, grants) {
  const urls = [];
  const relay = createRelay(cluster, (_, url) => void urls.push(url));
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const kubeconfig = cluster.kubeconfig(token, `https://127.0.0.1:${relay.address().port}`);
  const startedAt = Date.now();
  const { stdout, stderr } = await servicegrantProcess(['doctor', '--kubeconfig', kubeconfig]);
  relay.close();
  if (!stdout.includes(`its ${grants} grants`)) throw new Error(stderr + stdout.slice(-500));
  const having = (text) => urls.filter((url) => url.includes(text)).length;
  const pages = having('continue=');
  return { lists: having('limit=') - pages, pages, seconds: (Date.now() - startedAt) / 1000 };
}

export async function benchOperations() {
  const missing = lacking(...NEEDED);
  if (missing) return skip('all', missing);
  const cluster = await startServing();
  // One team is stopped while Crossplane is up, and the other while it is down.
  const teams = ['up', 'down'];
  await cluster.apply(
    ...[...teams, 'alpha'].map((team) => namespace(`${team}-shop-dev`)),
    namespace('bravo-dispatch-dev'),
  );

  for (const team of teams)
    await cluster.createUntilReady(numbered(team, TEAM_SIZE), () => ({ subject: `${team}/shop/dev/orders` }));
  await cluster.whenQuiet();
  await reportStop(cluster, 'up');
  await cluster.core.stop();
  await reportStop(cluster, 'down');

  const token = await tokenWithRole(cluster, 'servicegrant:doctor');
  const few = await countDoctorsCalls(cluster, token, 2 * TEAM_SIZE);
  await inBatches(numbered('fleet', FLEET_SIZE - 2 * TEAM_SIZE), (name) => plant(cluster, { name }));
  const many = await countDoctorsCalls(cluster, token, FLEET_SIZE);
  report(`doctor's list calls, ${FLEET_SIZE} grants against ${2 * TEAM_SIZE}`, many.lists / few.lists, {
    unit: 'x',
    limit: 1,
    detail: `${many.lists} lists and ${many.pages} further pages, in ${many.seconds.toFixed(1)} s`,
  });
  await cluster.stop();
}
