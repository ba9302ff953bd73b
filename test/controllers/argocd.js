import { join } from 'node:path';
import { namespace, standIn } from '../support/cluster-objects.js';
import { succeed } from '../support/command.js';
import { flags } from '../support/control-plane.js';
import { temporaryDirectory } from '../support/files.js';
import { eventually, freePort, requireTool, startProcess } from '../support/processes.js';
import { clusterAdmin } from './platform.js';

const ACCOUNT = 'argocd-application-controller';

/** Like Argo CD's own, they have no status subresource. */
export const ARGO_CRDS = ['Application', 'AppProject'].map((kind) => {
  const crd = standIn('argoproj.io/v1alpha1', kind, 'Namespaced');
  delete crd.spec.versions[0].subresources;
  return crd;
});

/** Argo CD's controller and repository server, with Redis, and `git daemon` serving `repository`. */
export async function startArgoCd(cluster, repository, configuration) {
  const metadata = (name) => ({
    name,
    namespace: 'argocd',
    labels: { 'app.kubernetes.io/part-of': 'argocd' },
  });
  await cluster.apply(
    namespace('argocd'),
    ...clusterAdmin('argocd', ACCOUNT),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata('argocd-cm'), data: configuration },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: metadata('argocd-secret'),
      stringData: { 'server.secretkey': 'test' },
    },
  );

  const scratch = temporaryDirectory();
  const [redisPort, gitPort, serverPort] = [await freePort(), await freePort(), await freePort()];
  const env = {
    HOME: scratch,
    TMPDIR: scratch,
    KUBECONFIG: cluster.kubeconfig(await cluster.tokenOf('argocd', ACCOUNT)),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_ASK_PASS_SOCK: join(scratch, 'ask.sock'),
    ARGOCD_SSH_DATA_PATH: scratch,
    ARGOCD_TLS_DATA_PATH: scratch,
    ARGOCD_PLUGINSOCKFILEPATH: temporaryDirectory(),
  };
  const argocd = async (name, values) =>
    startProcess(
      requireTool('argocd'),
      flags({ redis: `127.0.0.1:${redisPort}`, 'metrics-port': await freePort(), ...values }),
      {
        env: { ...env, ARGOCD_BINARY_NAME: name },
      },
    );
  // Not through `git`, which would leave the daemon running as its child.
  const daemon = join((await succeed('git', ['--exec-path'])).trim(), 'git-daemon');
  const url = `git://127.0.0.1:${gitPort}/.git`;

  const running = [
    startProcess(
      requireTool('redis-server'),
      ['--bind', '127.0.0.1', '--port', `${redisPort}`, '--save', ''],
      { cwd: scratch },
    ),
    startProcess(daemon, [
      '--export-all',
      ...flags({ listen: '127.0.0.1', port: gitPort, 'base-path': repository }),
    ]),
    await argocd('argocd-repo-server', {
      address: '127.0.0.1',
      'metrics-address': '127.0.0.1',
      port: serverPort,
    }),
  ];
  await eventually(() => succeed('git', ['ls-remote', url]));
  running.push(
    await argocd(ACCOUNT, {
      namespace: 'argocd',
      'repo-server': `127.0.0.1:${serverPort}`,
      'persist-resource-health': true,
    }),
  );
  return {
    url,
    log: () => running.at(-1).output(),
    stop: () => Promise.all(running.map((process) => process.stop())),
  };
}
