import { createInterface } from 'node:readline';
import { GITOPS, GRANTS, inBatches, namespace, POLICIES } from '../test/support/cluster-objects.js';
import { lacking } from '../test/support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../test/support/crossplane.js';
import { grant } from '../test/support/documents.js';
import { eventually } from '../test/support/processes.js';
import { percentile, report, skip } from './report.js';

const PATIENCE = { timeout: 1_200_000, interval: 50 };
const EXPIRING = 50;

/** When each object first met `holds`, by a watch: polling a thousand grants would be a load of its own. */
async function timesOf(cluster, path, holds) {
  const times = new Map();
  const lines = createInterface(await cluster.watch(path));
  lines.on('error', () => {});
  lines.on('line', (line) => {
    const { type, object } = JSON.parse(line);
    if (holds(type, object) && !times.has(object.metadata.name)) times.set(object.metadata.name, Date.now());
  });
  return times;
}

function whenAll(times, names) {
  return eventually(() => {
    if (!names.every((name) => times.has(name)))
      throw new Error(`Only some of ${names.length} objects got there.`);
    return names.map((name) => times.get(name));
  }, PATIENCE);
}

export async function benchCrossplane() {
  const missing = lacking(...NEEDED);
  if (missing) return skip('all', missing);
  const cluster = await startCrossplane();
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));

  const isReady = (_, { status }) =>
    status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
  const readyAt = await timesOf(cluster, GRANTS, isReady);
  const goneAt = await timesOf(cluster, POLICIES, (type) => type === 'DELETED');
  const createUntilReady = async (prefix, count, expiresAt) => {
    const names = Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
    const startedAt = Date.now();
    await inBatches(names, (name) =>
      cluster.must('POST', GRANTS, { body: grant({ name, expiresAt }), as: GITOPS }),
    );
    return { names, seconds: (Math.max(...(await whenAll(readyAt, names))) - startedAt) / 1000 };
  };
  await createUntilReady('warm-up', 1);

  // All at one instant, as grants that end on the same date do.
  const expiry = Date.now() + 45_000;
  const { names } = await createUntilReady('expiring', EXPIRING, new Date(expiry).toISOString());
  const halves = (direction) =>
    whenAll(
      goneAt,
      names.map((name) => `servicegrant-${name}-${direction}`),
    );
  const [egress, ingress] = [await halves('egress'), await halves('ingress')];
  const late = egress.map((time, index) => (Math.max(time, ingress[index]) - expiry) / 1000);
  const detail = `from ${Math.min(...late).toFixed(1)} s to ${Math.max(...late).toFixed(1)} s`;
  report(`expiresAt to both policies gone, p95 of ${EXPIRING} at once`, percentile(late, 0.95), {
    unit: ' s',
    limit: 5,
    detail,
  });

  for (const count of [100, 1000]) {
    report(
      `${count} new grants until all are Ready`,
      (await createUntilReady(`batch-${count}`, count)).seconds,
      { unit: ' s' },
    );
  }
  await cluster.stop();
}
