import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { ciliumCrd, namespace, standIn } from './cluster-objects.js';
import { succeed } from './command.js';
import { flags, startControlPlane } from './control-plane.js';
import { programs } from './crossplane-programs.js';
import { API_VERSION } from './documents.js';
import { temporaryDirectory, writeTree } from './files.js';
import { DIST } from './paths.js';
import { plantCrossplane } from './planted.js';
import { eventually, freePort, requireTool, startProcess } from './processes.js';
import { startServer } from './server.js';

export const NEEDED = ['cli', 'core', 'crds', 'isolation'];
/** What Crossplane makes of the registry path below. */
export const FUNCTION_NAME = 'acme-net-work-function-servicegrant';
const SYSTEM = 'crossplane-system';
const DEPLOYMENTS = `/apis/apps/v1/namespaces/${SYSTEM}/deployments`;

/** What Crossplane needs for itself, and nothing on policies or ceilings: those must come from our role. */
function crossplanesOwnAccess() {
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const labels = { 'rbac.crossplane.io/aggregate-to-crossplane': 'true' };
  const groups = ['apiextensions', 'ops', 'pkg', 'protection'].map((name) => `${name}.crossplane.io`);
  const account = { name: 'crossplane', namespace: SYSTEM };
  const rule = {
    apiGroups: ['', 'apps', 'apiextensions.k8s.io', 'coordination.k8s.io', ...groups],
    resources: ['*'],
    verbs: ['*'],
  };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: account },
    {
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name: 'crossplane' },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
    },
    { apiVersion, kind: 'ClusterRole', metadata: { name: 'crossplane-itself', labels }, rules: [rule] },
    {
      apiVersion,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'crossplane' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'crossplane' },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
  ];
}

/** Builds both packages with `npm run xpkg`, and pushes them. No kubelet will run the image, so it has no Node. */
async function pushPackages(registry, root) {
  const directory = temporaryDirectory();
  const crane = (...args) => succeed(requireTool('crane'), args);
  const layer = join(directory, 'layer.tar');
  await succeed('tar', ['--create', '--file', layer, '--directory', DIST, '.']);
  await eventually(() => crane('append', '--new_layer', layer, '--new_tag', `${registry}/runtime`));
  const tarballs = [];
  for (const architecture of ['amd64', 'arm64']) {
    const image = `${registry}/runtime:${architecture}`;
    await crane('mutate', `${registry}/runtime`, '--set-platform', `linux/${architecture}`, '--tag', image);
    tarballs.push(join(directory, `${architecture}.tar`));
    await crane('pull', image, tarballs.at(-1));
  }
  const args = ['--registry', registry, '--out', directory, '--push', '--runtime', ...tarballs];
  if (root) args.unshift('--root', root);
  await succeed('npm', ['run', 'xpkg', '--', ...args], { env: { CROSSPLANE_CLI: programs.cli } });
  return directory;
}

/**
 * Crossplane's controller and RBAC manager on a real API server, with both packages in a local registry.
 * They are built from the settings of the gitops directory `root`, if given. `crds` are applied first.
 * With `isBare`, the package's install directory is not applied. `coreArgs` are further flags for the controller.
 */
export async function startCrossplane({
  root,
  crds = [],
  isBare = false,
  core: program = programs.core,
  coreCrds = programs.crds,
  coreArgs = [],
} = {}) {
  const cluster = await startControlPlane();
  const host = `127.0.0.1:${await freePort()}`;
  const running = [startProcess(requireTool('crane'), ['registry', 'serve', '--address', host])];
  const registry = `${host}/acme/net.work`;
  // Cluster DNS's part.
  appendFileSync(programs.isolation, `127.0.0.1 ${FUNCTION_NAME}.${SYSTEM}\n`);
  const built = await pushPackages(registry, root);

  const secretDirectory = async (name) => {
    const { data } = await cluster.must('GET', `/api/v1/namespaces/${SYSTEM}/secrets/${name}`);
    return writeTree(
      Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64')])),
    );
  };

  await cluster.apply(
    namespace(SYSTEM, { 'pod-security.kubernetes.io/warn': 'restricted' }),
    ...crossplanesOwnAccess(),
  );
  await cluster.apply(
    ciliumCrd(),
    standIn(API_VERSION, 'XEnvironment'),
    standIn('policies.kyverno.io/v1', 'ValidatingPolicy'),
  );
  if (crds.length > 0) await cluster.apply(...crds);
  const asAdmin = { env: { KUBECONFIG: cluster.adminKubeconfig } };
  const common = { 'enable-webhooks': false, 'tls-client-secret-name': 'crossplane-tls-client' };
  const env = { ...asAdmin.env, CRDS_PATH: coreCrds, TLS_CA_SECRET_NAME: 'crossplane-root-ca' };
  // It can outrun its own CRDs, and counts on being restarted as an init container is.
  await eventually(() => succeed(program, ['core', 'init', ...flags(common)], { env }));
  const applyInstallDirectory = () => cluster.kubectl(['apply', '-k', join(built, 'install')]);
  if (!isBare) await applyInstallDirectory();
  let controllers = cluster.startControllers();
  await eventually(() =>
    cluster.kubectl([
      'auth',
      'can-i',
      'list',
      'secrets',
      '--as',
      `system:serviceaccount:${SYSTEM}:crossplane`,
    ]),
  );

  const metricsPort = await freePort();
  const coreFlags = flags({
    ...common,
    'tls-client-certs-dir': await secretDirectory('crossplane-tls-client'),
    'xpkg-cache-dir': temporaryDirectory(),
    'metrics-port': metricsPort,
    'health-probe-port': await freePort(),
  });
  let core, corePod;
  async function startCore() {
    const args = ['--max-concurrent-reconciles=10', ...coreArgs];
    core = startProcess(program, ['core', 'start', ...coreFlags, ...args], {
      env: {
        KUBECONFIG: cluster.kubeconfig(await cluster.tokenOf(SYSTEM, 'crossplane')),
        // There is no DNS server, and gRPC would not dial until one had answered for a TXT record.
        GRPC_ENABLE_TXT_SERVICE_CONFIG: 'false',
      },
    });
    running.push(core);
    corePod = await plantCrossplane(cluster, { args });
  }
  await startCore();
  running.push(startProcess(program, ['rbac', 'start'], asAdmin));

  let server;
  const waitFor = (condition, resource) =>
    eventually(
      () => cluster.kubectl(['wait', `--for=condition=${condition}`, '--timeout=5s', ...resource.split(' ')]),
      { timeout: 150_000 },
    );

  /** The kubelet's part: serve with the certificate that Crossplane issued. */
  async function runFunctionPod() {
    const deployment = await eventually(async () => {
      const [found] = (await cluster.must('GET', DEPLOYMENTS)).items;
      if (!found)
        throw new Error(`The package manager has made no Deployment:\n${core.output().slice(-2000)}`);
      return found;
    });
    const { metadata, spec } = deployment;
    const certificates = await secretDirectory(spec.template.spec.volumes[0].secret.secretName);
    server = await startServer({
      args: ['--address', '127.0.0.1:9443'],
      env: { TLS_SERVER_CERTS_DIR: certificates },
    });
    const body = { status: { conditions: [{ type: 'Available', status: 'True' }] } };
    await cluster.must('PATCH', `${DEPLOYMENTS}/${metadata.name}/status`, { body });
    return deployment;
  }

  /** The README's command. */
  async function installConfiguration() {
    await succeed(
      programs.cli,
      ['xpkg', 'install', 'configuration', `${registry}/configuration-servicegrant:v${manifest.version}`],
      asAdmin,
    );
  }

  return {
    ...cluster,
    registry,
    core,
    startCore,
    async stopCore() {
      await core.stop();
      await cluster.api('DELETE', corePod);
    },
    metricsUrl: `http://127.0.0.1:${metricsPort}/metrics`,
    waitFor,
    applyInstallDirectory,
    installConfiguration,
    runFunctionPod,
    killFunction: () => server.stop(),
    /** The garbage collector would take up to a minute to notice the new kinds by itself. */
    async whenServing() {
      await waitFor('Healthy', 'functions,configurations --all');
      await waitFor('Established', 'xrd --all');
      await controllers.stop();
      controllers = cluster.startControllers();
    },
    async stop() {
      for (const process of [server, ...running]) await process?.stop();
      await cluster.stop();
    },
  };
}
