import { readFileSync } from 'node:fs';
import { ENVIRONMENTS, GRANTS, inBatches } from '../test/support/cluster-objects.js';
import { environment, grant, INTAKE, ORDERS } from '../test/support/documents.js';
import { lackingKyverno, startKyverno } from '../test/support/kyverno.js';
import { eventually } from '../test/support/processes.js';
import { median, report, skip } from './report.js';

const SIZES = [1000, 3000];
const AT_ONCE = 5;
const WEBHOOK_TIMEOUT_S = 10;

/** Stores a grant with what Argo CD and Crossplane add, which is most of what a list of grants weighs. */
async function storeAsLive(cluster, document) {
  const { name } = document.metadata;
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(document) };
  const metadata = { name, annotations, finalizers: ['composite.apiextensions.crossplane.io'] };
  const half = {
    apiVersion: 'cilium.io/v2',
    kind: 'CiliumNetworkPolicy',
    name,
    namespace: 'bravo-dispatch-dev',
  };
  const crossplane = {
    compositionRef: { name },
    compositionRevisionRef: { name },
    resourceRefs: [half, half],
  };
  await cluster.must('POST', GRANTS, {
    body: { ...document, metadata, spec: { ...document.spec, crossplane } },
  });
  const conditions = ['Accepted', 'PoliciesValid', 'Synced', 'Ready', 'Responsive'].map((type) => ({
    type,
    status: 'True',
    reason: type,
    lastTransitionTime: '2027-01-01T00:00:00Z',
  }));
  const status = { conditions, reason: 'Accepted', subject: ORDERS, target: INTAKE };
  await cluster.must('PATCH', `${GRANTS}/${name}/status`, { body: { status } });
}

/** How much of its webhook's time limit the dependency check takes, as the grants grow. */
export async function benchKyverno() {
  if (lackingKyverno()) return skip('the dependency check', lackingKyverno());
  const cluster = await startKyverno();
  try {
    const body = environment('team-0/shop/dev', { dependencies: [INTAKE] });
    const check = async () => {
      const startedAt = performance.now();
      const { code } = await cluster.api('POST', `${ENVIRONMENTS}?dryRun=All`, { body });
      return { isAnswered: code === 201, seconds: (performance.now() - startedAt) / 1000 };
    };
    const grants = Array.from({ length: SIZES.at(-1) }, (_, index) =>
      grant({ name: `grant-${index}`, subject: `team-${index}/shop/dev/orders` }),
    );
    // Only this policy, so that storing the grants does not go through Kyverno.
    await cluster.configure({ environments: {}, install: { dependencyAdmission: 'Enforce' } });
    await cluster.must('DELETE', '/apis/policies.kyverno.io/v1/validatingpolicies/servicegrant-parties');
    await eventually(async () => {
      const { body: answer } = await cluster.api('POST', `${ENVIRONMENTS}?dryRun=All`, { body });
      if (!answer.message?.includes('NotGranted')) throw new Error('The policy does not act yet.');
    });

    for (const [index, size] of SIZES.entries()) {
      await inBatches(grants.slice(SIZES[index - 1] ?? 0, size), (each) => storeAsLive(cluster, each));
      const alone = [await check(), await check(), await check()];
      const together = await Promise.all(Array.from({ length: AT_ONCE }, check));
      for (const [what, checks, seconds] of [
        ['one check', alone, median(alone.map((each) => each.seconds))],
        [`${AT_ONCE} at once`, together, Math.max(...together.map((each) => each.seconds))],
      ]) {
        const failed = checks.filter(({ isAnswered }) => !isAnswered).length;
        report(`${what}, ${size} grants, against the time limit`, seconds / WEBHOOK_TIMEOUT_S, {
          unit: 'x',
          detail: `${seconds.toFixed(2)} s, ${failed} unanswered`,
        });
      }
      const [, peakKib] = /VmHWM:\s+(\d+)/.exec(
        readFileSync(`/proc/${cluster.admissionPid()}/status`, 'utf8'),
      );
      report(`Kyverno's peak memory, ${size} grants`, peakKib / 1024, { unit: ' MiB' });
    }
  } finally {
    await cluster.stop();
  }
}
