import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request as httpsRequest } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createAuthority } from './certificates.js';
import { run, succeed } from './command.js';
import { writeTree, yamlOf } from './files.js';
import { eventually, freePort, requireTool, startProcess } from './processes.js';

const CONTROLLERS = [
  'garbage-collector',
  'namespace',
  'clusterrole-aggregation',
  'validatingadmissionpolicy-status',
];

export function flags(values) {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

/** Real etcd and kube-apiserver on loopback. The controller manager starts apart, once the CRDs are there. */
export async function startControlPlane() {
  const programs = Object.fromEntries(
    ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'].map((name) => [name, requireTool(name)]),
  );
  const authority = await createAuthority();
  const tokens = { admin: randomUUID(), controllers: randomUUID() };
  const directory = writeTree({
    ...authority.serverFiles,
    'accounts.key': generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
      type: 'sec1',
      format: 'pem',
    }),
    'tokens.csv': `${tokens.admin},admin,1,system:masters\n${tokens.controllers},system:kube-controller-manager,2\n`,
  });
  const file = (name) => join(directory, name);
  const [store, peer, port] = [
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  const server = `https://127.0.0.1:${port}`;
  const agent = new Agent({ ca: authority.ca.cert, keepAlive: true, maxSockets: 16 });
  const running = [];

  const start = (name, values) => {
    running.push(startProcess(programs[name], flags(values)));
    return running.at(-1);
  };

  /** `as` is a user to impersonate, whom RBAC lets do anything, so that only admission can refuse. */
  const api = (
    method,
    path,
    { body, as, type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' } = {},
  ) =>
    new Promise((resolve, reject) => {
      const payload = body === undefined ? '' : JSON.stringify(body);
      const headers = {
        authorization: `Bearer ${tokens.admin}`,
        'content-type': type,
        'content-length': Buffer.byteLength(payload),
        ...(as && { 'impersonate-user': as, 'impersonate-group': 'system:masters' }),
      };
      httpsRequest(server + path, { method, headers, agent }, (response) => {
        const isJson = response.headers['content-type']?.includes('json');
        text(response).then(
          (content) =>
            resolve({
              code: response.statusCode,
              warnings: response.headers.warning ?? '',
              body: isJson ? JSON.parse(content) : content,
            }),
          reject,
        );
      })
        .on('error', reject)
        .end(payload);
    });

  const must = async (method, path, options) => {
    const { code, body } = await api(method, path, options);
    if (code >= 300) throw new Error(`${method} ${path}: ${code} ${body.message ?? body}`);
    return body;
  };

  const kubeconfig = (token, address = server) => {
    const content = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: address, 'certificate-authority': file('ca.crt') } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    return join(writeTree({ kubeconfig: content }), 'kubeconfig');
  };
  const admin = kubeconfig(tokens.admin);
  const kubectlArgs = (args) => ['--kubeconfig', admin, '--cache-dir', file('cache'), ...args];

  const startApiServer = async () => {
    const process = start('kube-apiserver', {
      'etcd-servers': store,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': file('tls.crt'),
      'tls-private-key-file': file('tls.key'),
      'token-auth-file': file('tokens.csv'),
      'authorization-mode': 'RBAC',
      'service-account-key-file': file('accounts.key'),
      'service-account-signing-key-file': file('accounts.key'),
      'service-account-issuer': server,
      'service-cluster-ip-range': '10.0.0.0/24',
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    });
    await eventually(() => must('GET', '/readyz'), { timeout: 90_000, interval: 250 }).catch((cause) => {
      throw new Error(`kube-apiserver did not start:\n${process.output().slice(-3000)}`, { cause });
    });
    return process;
  };

  start('etcd', {
    'data-dir': file('etcd'),
    'listen-client-urls': store,
    'advertise-client-urls': store,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
  });
  let apiServer = await startApiServer();

  return {
    server,
    authority,
    api,
    must,
    kubeconfig,
    adminKubeconfig: admin,
    tryKubectl: (args, input) => run(programs.kubectl, kubectlArgs(args), { input }),
    kubectl: (args, input) => succeed(programs.kubectl, kubectlArgs(args), { input }),
    async apply(...documents) {
      await this.kubectl(['apply', '--server-side', '-f', '-'], yamlOf(...documents));
      if (documents.some(({ kind }) => kind === 'CustomResourceDefinition')) {
        await this.whenEstablished();
      }
    },
    // `kubectl wait` fails outright on an object that has no conditions yet.
    async whenEstablished() {
      await eventually(() => this.kubectl(['wait', '--for=condition=Established', 'crd', '--all']));
    },
    /** A stream of watch events, one to a line. Version 0 is the cache's: etcd 3.4 cannot name its latest. */
    async watch(path, version = '0') {
      const options = { agent, headers: { authorization: `Bearer ${tokens.admin}` } };
      const [response] = await once(
        httpsRequest(`${server}${path}?watch=true&resourceVersion=${version}`, options).end(),
        'response',
      );
      if (response.statusCode !== 200) throw new Error(`Watching ${path}: ${await text(response)}`);
      return response;
    },
    async tokenOf(namespace, account) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
      return (await must('POST', path, { body: { spec: { expirationSeconds: 7200 } } })).status.token;
    },
    startControllers: () =>
      start('kube-controller-manager', {
        kubeconfig: kubeconfig(tokens.controllers),
        'use-service-account-credentials': true,
        'leader-elect': false,
        'secure-port': 0,
        'bind-address': '127.0.0.1',
        'kube-api-qps': 200,
        'kube-api-burst': 300,
        controllers: CONTROLLERS.map((name) => `${name}-controller`).join(','),
      }),
    killApiServer: () => apiServer.stop(),
    restartApiServer: async () => (apiServer = await startApiServer()),
    async stop() {
      agent.destroy();
      for (const process of running.toReversed()) await process.stop();
    },
  };
}
