import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compositeCrd, namespace, standIn } from './cluster-objects.js';
import { servicegrantProcess } from './command.js';
import { flags, startControlPlane } from './control-plane.js';
import { API_VERSION, layOut, settings } from './documents.js';
import { parseStream, writeRepository } from './files.js';
import { PROJECT } from './paths.js';
import { eventually, findProgram, freePort, startProcess } from './processes.js';

const WANTED = {
  admission: [
    findProgram('kyverno-admission', 'KYVERNO_ADMISSION'),
    "Kyverno's admission controller (KYVERNO_ADMISSION)",
  ],
  reports: [findProgram('kyverno-reports', 'KYVERNO_REPORTS'), 'its reports controller (KYVERNO_REPORTS)'],
  install: [process.env.KYVERNO_INSTALL, 'its install.yaml (KYVERNO_INSTALL)'],
  isolation: [process.env.PRIVATE_HOSTS_FILE, 'a loopback-only network (scripts/loopback-only.sh)'],
};
const WEBHOOKS =
  '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/kyverno-resource-validating-webhook-cfg';

/** A sentence that names what this machine lacks to run Kyverno, or undefined. */
export function lackingKyverno() {
  const missing = Object.values(WANTED).flatMap(([path, what]) => (path ? [] : [what]));
  return missing.length > 0 ? `needs ${missing.join(', ')}` : undefined;
}

/** What `servicegrant manifests` prints for a platform that wants Kyverno's policies. */
export async function manifestsFor(platform) {
  const wanting = { ...platform, install: { kyverno: true, ...platform.install } };
  // In a process of its own, since the benchmark runs this outside the test runner.
  const { status, stdout, stderr } = await servicegrantProcess([
    'manifests',
    writeRepository(layOut(wanting)),
  ]);
  if (status !== 0) throw new Error(stderr);
  return parseStream(stdout);
}

/** A control plane with our kinds and Kyverno's admission controller, under its own service account. */
export async function startKyverno() {
  const cluster = await startControlPlane();
  const running = [];
  const stop = async () => {
    for (const process of running) await process.stop();
    await cluster.stop();
  };

  const start = async (name, values) => {
    const account = `kyverno-${name}-controller`;
    const kubeconfig = cluster.kubeconfig(await cluster.tokenOf('kyverno', account));
    const metrics = { metricsHost: '127.0.0.1', metricsPort: await freePort() };
    const env = {
      KYVERNO_NAMESPACE: 'kyverno',
      KYVERNO_SVC: 'kyverno-svc',
      KYVERNO_POD_NAME: account,
      KYVERNO_DEPLOYMENT: account,
      KYVERNO_SERVICEACCOUNT_NAME: account,
      KYVERNO_ROLE_NAME: `kyverno:${name}-controller`,
      INIT_CONFIG: 'kyverno',
      METRICS_CONFIG: 'kyverno-metrics',
    };
    running.push(startProcess(WANTED[name][0], flags({ kubeconfig, ...metrics, ...values }), { env }));
    return running.at(-1);
  };

  const port = await freePort();
  let admission;
  const startAdmission = async () => {
    admission = await start('admission', {
      serverIP: `127.0.0.1:${port}`,
      webhookServerHost: '127.0.0.1',
      webhookServerPort: port,
      controllerRuntimeMetricsAddress: 0,
      caSecretName: 'kyverno-svc.kyverno.svc.kyverno-tls-ca',
      tlsSecretName: 'kyverno-svc.kyverno.svc.kyverno-tls-pair',
      backgroundServiceAccountName: 'system:serviceaccount:kyverno:kyverno-background-controller',
      reportsServiceAccountName: 'system:serviceaccount:kyverno:kyverno-reports-controller',
    });
  };

  /** Applies the role and the policies, and resolves once the webhooks have their failure policies. */
  const configure = async (fields) => {
    const documents = await manifestsFor(settings(fields));
    const policies = documents.filter(({ kind }) => kind === 'ValidatingPolicy');
    const role = documents.find(({ metadata }) => metadata.name === 'servicegrant:kyverno');
    // Kyverno checks policies itself, and may still be starting.
    await eventually(() => cluster.apply(role, ...policies), { interval: 1000 });
    await eventually(async () => {
      const { webhooks = [] } = await cluster.must('GET', WEBHOOKS);
      for (const { metadata, spec } of policies) {
        const webhook = webhooks.find(({ clientConfig }) => clientConfig.url.includes(metadata.name));
        if (webhook?.failurePolicy !== spec.failurePolicy)
          throw new Error(`${metadata.name} has no webhook yet:\n${admission.output().slice(-3000)}`);
      }
    });
  };

  try {
    const [xrd] = parseStream(readFileSync(join(PROJECT, 'apis/definition.yaml'), 'utf8'));
    const ours = await manifestsFor(settings({ catalog: true, environments: {} }));
    await cluster.apply(namespace('kyverno'));
    await cluster.kubectl(['apply', '--server-side', '-f', WANTED.install[0]]);
    await cluster.apply(
      compositeCrd(xrd),
      standIn(API_VERSION, 'XEnvironment'),
      ...ours.filter(
        ({ kind, metadata }) =>
          kind === 'CustomResourceDefinition' || metadata.name === 'servicegrant:kyverno',
      ),
    );
    cluster.startControllers();
    await eventually(async () => {
      const role = '/apis/rbac.authorization.k8s.io/v1/clusterroles/kyverno:reports-controller';
      if (!(await cluster.must('GET', role)).rules)
        throw new Error("Kyverno's roles are not aggregated yet.");
    });
    await startAdmission();
    return {
      ...cluster,
      configure,
      startAdmission,
      admissionPid: () => admission.pid,
      // Killed outright, it leaves its webhooks in place.
      killAdmission: () => admission.stop(),
      startReports: () => start('reports'),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
