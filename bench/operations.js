import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CEILINGS, GRANTS, inBatches, namespace, POLICIES } from '../test/support/cluster-objects.js';
import { servicegrantProcess } from '../test/support/command.js';
import { lacking } from '../test/support/crossplane-programs.js';
import { NEEDED } from '../test/support/crossplane.js';
import { plant, tokenWithRole } from '../test/support/planted.js';
import { eventually } from '../test/support/processes.js';
import { createRelay } from '../test/support/relay.js';
import { numbered, startServing, TEAM_SIZE } from './live-grants.js';
import { report, skip } from './report.js';

const FLEET_SIZE = 1000;
const GRANT_LABEL = 'servicegrant.fn.crossplane.io/grant';
// One team is stopped while Crossplane is up, and the other while it is down.
const TEAMS = ['up', 'down'];

const serviceOf = (team) => `${team}/shop/dev/orders`;
const grantsOf = (level, team) => numbered(`${level}-${team}`, TEAM_SIZE);
const isDenied = ({ status }) => status.reason.endsWith('Denied');

/** Returns a function that names the grants that have had a policy since the command ended. */
async function reportStop(cluster, level, team) {
  const names = grantsOf(level, team);
  const startedAt = Date.now();
  const { status, stderr } = await servicegrantProcess([
    'stop',
    `--${level}`,
    level === 'team' ? team : serviceOf(team),
    '--kubeconfig',
    cluster.adminKubeconfig,
  ]);
  if (status !== 0) throw new Error(stderr);
  const detail = `confirmed after ${((Date.now() - startedAt) / 1000).toFixed(1)} s`;

  // A watch starts with the policies that there are.
  const seen = new Set();
  const watch = await cluster.watch(POLICIES);
  createInterface(watch)
    .on('error', () => {})
    .on('line', (line) => seen.add(JSON.parse(line).object.metadata.labels?.[GRANT_LABEL]));

  const seconds = (Math.max(...(await cluster.whenWithdrawn(names))) - startedAt) / 1000;
  report(`stop --${level} to policies gone, ${TEAM_SIZE} grants, Crossplane ${team}`, seconds, {
    unit: ' s',
    limit: 3,
    detail,
  });
  return () => {
    if (watch.destroyed) throw new Error('The watch on the policies ended early.');
    watch.destroy();
    return names.filter((name) => seen.has(name));
  };
}

async function whenGrants(cluster, areDone) {
  await eventually(
    async () => {
      if (!areDone((await cluster.must('GET', GRANTS)).items)) throw new Error('Crossplane is not done.');
    },
    { timeout: 300_000, interval: 1000 },
  );
}

async function reportStops(cluster, level) {
  // Half of a service's grants are calls to it.
  const roleOf = (index) => (level === 'service' && index % 2 === 1 ? 'target' : 'subject');
  for (const team of TEAMS)
    await cluster.createUntilReady(grantsOf(level, team), (index) => ({ [roleOf(index)]: serviceOf(team) }));
  await cluster.whenQuiet();
  const returnedWhileUp = await reportStop(cluster, level, 'up');
  await whenGrants(cluster, (grants) => grants.filter(isDenied).length === TEAM_SIZE);
  await cluster.stopCore();
  const returnedWhileDown = await reportStop(cluster, level, 'down');

  await cluster.startCore();
  await whenGrants(cluster, (grants) => grants.every(isDenied));
  await cluster.whenQuiet();
  const returned = [...returnedWhileUp(), ...returnedWhileDown()];
  report(`grants with a policy after stop --${level} returned`, returned.length, {
    limit: 0,
    detail: 'until Crossplane was back and at rest',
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
  await cluster.apply(
    ...[...TEAMS, 'alpha'].map((team) => namespace(`${team}-shop-dev`)),
    namespace('bravo-dispatch-dev'),
  );

  await reportStops(cluster, 'team');
  for (const path of [GRANTS, CEILINGS]) await cluster.must('DELETE', path);
  await whenGrants(cluster, (grants) => grants.length === 0);
  await reportStops(cluster, 'service');
  await cluster.stopCore();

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
