import { createInterface } from 'node:readline';
import { GITOPS, GRANTS, inBatches, namespace, POLICIES } from '../test/support/cluster-objects.js';
import { lacking } from '../test/support/crossplane-programs.js';
import { NEEDED, startCrossplane } from '../test/support/crossplane.js';
import { grant } from '../test/support/documents.js';
import { eventually } from '../test/support/processes.js';
import { median, percentile, report, skip } from './report.js';

const PATIENCE = { timeout: 900_000, interval: 100 };
const EXPIRING = 50;
const LIFETIME_MS = 45_000;

/** When each object first met `holds`, or last did, by a watch: polling a thousand grants would be a load of its own. */
export function timesOf(cluster, path, holds, signal, { latest = false } = {}) {
  const times = new Map();
  const follow = async () => {
    let version;
    // The API server ends a watch that falls behind, so each one takes up where the last stopped.
    while (!signal.aborted) {
      for await (const line of createInterface(await eventually(() => cluster.watch(path, version)))) {
        const { type, object } = JSON.parse(line);
        version = type === 'ERROR' ? undefined : object.metadata.resourceVersion;
        if (holds(type, object) && (latest || !times.has(object.metadata.name)))
          times.set(object.metadata.name, Date.now());
      }
    }
  };
  follow().catch((error) => {
    if (!signal.aborted) throw error;
  });
  return times;
}

export function whenAll(times, names) {
  return eventually(() => {
    const arrived = names.flatMap((name) => times.get(name) ?? []);
    if (arrived.length < names.length)
      throw new Error(`Only ${arrived.length} of ${names.length} objects got there.`);
    return arrived;
  }, PATIENCE);
}

export function isReady(type, { status }) {
  return (
    type !== 'ERROR' && status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True')
  );
}

export async function startServing() {
  const cluster = await startCrossplane();
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();
  return cluster;
}

export async function benchCrossplane() {
  const missing = lacking(...NEEDED);
  if (missing) return skip('all', missing);
  const cluster = await startServing();
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));

  const ending = new AbortController();
  const readyAt = timesOf(cluster, GRANTS, isReady, ending.signal);
  const goneAt = timesOf(cluster, POLICIES, (type) => type === 'DELETED', ending.signal);

  async function createUntilReady(prefix, count, expiryOf = () => undefined) {
    const grants = Array.from({ length: count }, (_, index) =>
      grant({ name: `${prefix}-${index}`, expiresAt: expiryOf(index) }),
    );
    const names = grants.map(({ metadata }) => metadata.name);
    const startedAt = Date.now();
    await inBatches(grants, (body) => cluster.must('POST', GRANTS, { body, as: GITOPS }));
    return { names, seconds: (await whenAll(readyAt, names)).map((time) => (time - startedAt) / 1000) };
  }

  async function reportExpiry(what, gapMs) {
    const first = Date.now() + LIFETIME_MS;
    const expiryOf = (index) => first + index * gapMs;
    const { names } = await createUntilReady(`gap-${gapMs}`, EXPIRING, (index) =>
      new Date(expiryOf(index)).toISOString(),
    );
    const halves = (direction) =>
      whenAll(
        goneAt,
        names.map((name) => `servicegrant-${name}-${direction}`),
      );
    const [egress, ingress] = [await halves('egress'), await halves('ingress')];
    const late = egress.map((time, index) => (Math.max(time, ingress[index]) - expiryOf(index)) / 1000);
    const detail = `from ${Math.min(...late).toFixed(1)} s to ${Math.max(...late).toFixed(1)} s`;
    report(`expiresAt to policies gone, p95 of ${EXPIRING} ${what}`, percentile(late, 0.95), {
      unit: ' s',
      limit: 5,
      detail,
    });
  }

  // The first grant waits for the API server to learn the new kind.
  await createUntilReady('warm-up', 1);
  await reportExpiry('a second apart', 1000);
  // As grants that end on one date do.
  await reportExpiry('at one instant', 0);
  for (const count of [100, 1000]) {
    const { seconds } = await createUntilReady(`batch-${count}`, count);
    const detail = `half in ${median(seconds).toFixed(1)} s, 95% in ${percentile(seconds, 0.95).toFixed(1)} s`;
    report(`${count} new grants until all are Ready`, Math.max(...seconds), { unit: ' s', detail });
  }
  ending.abort();
  await cluster.stop();
}
