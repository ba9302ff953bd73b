import { setTimeout as sleep } from 'node:timers/promises';
import { namespace } from '../test/support/cluster-objects.js';
import { lacking } from '../test/support/crossplane-programs.js';
import { NEEDED } from '../test/support/crossplane.js';
import { numbered, reportExpiry, startServing } from './live-grants.js';
import { median, percentile, report, skip } from './report.js';

/** Long enough for every grant to be reconciled on its timer. */
const WATCHED_MS = 150_000;

export async function benchCrossplane() {
  const missing = lacking(...NEEDED);
  if (missing) return skip('all', missing);
  const cluster = await startServing();
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));

  async function reportBatch(count) {
    const seconds = await cluster.createUntilReady(numbered(`batch-${count}`, count));
    const detail = `half in ${median(seconds).toFixed(1)} s, 95% in ${percentile(seconds, 0.95).toFixed(1)} s`;
    report(`${count} new grants until all are Ready`, Math.max(...seconds), { unit: ' s', detail });
  }

  // The first grant waits for the API server to learn the new kind.
  await cluster.createUntilReady(['warm-up']);
  await reportExpiry(cluster, 'a second apart', 1000);
  // As grants that end on one date do.
  await reportExpiry(cluster, 'at one instant', 0);
  await cluster.whenQuiet();
  await reportBatch(100);

  // Crossplane does not count the timed reconciles apart, so none may fall due.
  await cluster.setReconcileSeconds(600);
  const before = await cluster.whenQuiet();
  await reportBatch(1000);
  report('reconciles for each of those', ((await cluster.whenQuiet()) - before) / 1000, { limit: 5 });
  await cluster.setReconcileSeconds(60);
  await sleep(WATCHED_MS);
  const relapsed = [...cluster.relapsed].filter((name) => name.startsWith('batch-'));
  report('grants that were Ready, and then not', relapsed.length, { limit: 0 });
  await cluster.stop();
}
