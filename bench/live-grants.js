// What the benchmarks under a real Crossplane share.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { GITOPS, GRANTS, inBatches, POLICIES } from '../test/support/cluster-objects.js';
import { startCrossplane } from '../test/support/crossplane.js';
import { grant } from '../test/support/documents.js';
import { eventually } from '../test/support/processes.js';
import { percentile, report } from './report.js';

const PATIENCE = { timeout: 900_000, interval: 100 };
const COMPOSITION = '/apis/apiextensions.crossplane.io/v1/compositions/servicegrants.platform.refplat.org';
const LIFETIME_MS = 45_000;
const QUIET_MS = 5000;
export const TEAM_SIZE = 50;

export function numbered(prefix, count) {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
}

/** Polling a thousand grants would be a load of its own. */
function follow(cluster, path, signal, onEvent) {
  const watch = async () => {
    let version;
    // The API server ends a watch that falls behind, so each one takes up where the last stopped.
    while (!signal.aborted) {
      for await (const line of createInterface(await eventually(() => cluster.watch(path, version)))) {
        const { type, object } = JSON.parse(line);
        version = type === 'ERROR' ? undefined : object.metadata.resourceVersion;
        if (type !== 'ERROR') onEvent(type, object);
      }
    }
  };
  watch().catch((error) => {
    if (!signal.aborted) throw error;
  });
}

function whenAll(times, names) {
  return eventually(() => {
    const arrived = names.flatMap((name) => times.get(name) ?? []);
    if (arrived.length < names.length)
      throw new Error(`Only ${arrived.length} of ${names.length} objects got there.`);
    return arrived;
  }, PATIENCE);
}

/** The sum of the series that match, in Prometheus' text format. */
export function sumOf(metrics, series) {
  const lines = metrics.split('\n').filter((line) => series.test(line));
  if (lines.length === 0) throw new Error(`No metric matches ${series}.`);
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** Crossplane with the package installed, and watches on the grants and their policies. */
export async function startServing(options) {
  const cluster = await startCrossplane(options);
  await cluster.installConfiguration();
  await cluster.runFunctionPod();
  await cluster.whenServing();

  const ending = new AbortController();
  const [readyAt, goneAt, relapsed] = [new Map(), new Map(), new Set()];
  follow(cluster, GRANTS, ending.signal, (_, { metadata: { name }, status }) => {
    const isReady = status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
    if (isReady && !readyAt.has(name)) readyAt.set(name, Date.now());
    if (!isReady && readyAt.has(name)) relapsed.add(name);
  });
  follow(cluster, POLICIES, ending.signal, (type, { metadata: { name } }) => {
    if (type === 'DELETED') goneAt.set(name, Date.now());
  });
  const reconciles = async () =>
    sumOf(
      await (await fetch(cluster.metricsUrl)).text(),
      /^controller_runtime_reconcile_total\{controller="composite\/servicegrants\./,
    );

  return {
    ...cluster,
    /** The grants that were Ready, and then not. */
    relapsed,
    /** Returns the seconds that each took. `fieldsOf` gets a grant's index. */
    async createUntilReady(names, fieldsOf = () => ({})) {
      const grants = names.map((name, index) => grant({ name, ...fieldsOf(index) }));
      const startedAt = Date.now();
      await inBatches(grants, (body) => cluster.must('POST', GRANTS, { body, as: GITOPS }));
      return (await whenAll(readyAt, names)).map((time) => (time - startedAt) / 1000);
    },
    /** When each grant lost the later of its two policies. */
    async whenWithdrawn(names) {
      const halves = (direction) =>
        whenAll(
          goneAt,
          names.map((name) => `servicegrant-${name}-${direction}`),
        );
      const [egress, ingress] = [await halves('egress'), await halves('ingress')];
      return egress.map((time, index) => Math.max(time, ingress[index]));
    },
    /** Waits until Crossplane is at rest, and returns how often it has reconciled a grant. */
    async whenQuiet() {
      for (let before, now = await reconciles(); ; before = now, now = await reconciles()) {
        if (now === before) return now;
        await sleep(QUIET_MS);
      }
    },
    /** The new revision of the Composition reconciles every grant. */
    setReconcileSeconds: (value) =>
      cluster.must('PATCH', COMPOSITION, {
        type: 'application/json-patch+json',
        body: [{ op: 'add', path: '/spec/pipeline/0/input/reconcileSeconds', value }],
      }),
    stop() {
      ending.abort();
      return cluster.stop();
    },
  };
}

/** Returns the longest that a policy outlasted its grant, in seconds. */
export async function reportExpiry(cluster, what, gapMs) {
  const first = Date.now() + LIFETIME_MS;
  const expiryOf = (index) => first + index * gapMs;
  const names = numbered(`gap-${gapMs}`, TEAM_SIZE);
  await cluster.createUntilReady(names, (index) => ({ expiresAt: new Date(expiryOf(index)).toISOString() }));
  const late = (await cluster.whenWithdrawn(names)).map((time, index) => (time - expiryOf(index)) / 1000);
  report(`expiresAt to policies gone, p95 of ${TEAM_SIZE} ${what}`, percentile(late, 0.95), {
    unit: ' s',
    limit: 5,
    detail: `from ${Math.min(...late).toFixed(1)} s to ${Math.max(...late).toFixed(1)} s`,
  });
  await inBatches(names, (name) => cluster.must('DELETE', `${GRANTS}/${name}`));
  return Math.max(...late);
}
