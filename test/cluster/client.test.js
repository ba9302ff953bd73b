import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { proxyFor } from '../../src/cluster/proxy.ts';
import { issue } from '../support/certificates.js';
import { compositeCrd, GRANTS, inBatches } from '../support/cluster-objects.js';
import { run, servicegrant, servicegrantProcess } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { grant } from '../support/documents.js';
import { parseStream, writeTree, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually, requireTool } from '../support/processes.js';
import { createRelay } from '../support/relay.js';
import { listening, relay } from './relay.js';

let cluster, token;

beforeAll(async () => {
  cluster = await startControlPlane();
  await cluster.apply(
    compositeCrd(parseStream(readFileSync(join(PROJECT, 'apis/definition.yaml'), 'utf8'))[0]),
  );
  token = parseStream(readFileSync(cluster.adminKubeconfig, 'utf8'))[0].users[0].user.token;
  await eventually(() => cluster.must('GET', GRANTS));
});
afterAll(() => cluster?.stop());

/** Every file calls its user the same, as those that tools write do. */
function config(context, server, user = { token }, more = {}) {
  return {
    'current-context': context,
    clusters: [{ name: context, cluster: { server, 'certificate-authority': 'ca.crt', ...more } }],
    users: [{ name: 'me', user }],
    contexts: [{ name: context, context: { cluster: context, user: 'me' } }],
  };
}

function envOf(files, ...names) {
  const directory = writeTree({ 'ca.crt': cluster.authority.ca.cert, ...files });
  if (files.login) chmodSync(join(directory, 'login'), 0o755);
  return { KUBECONFIG: names.map((name) => join(directory, name)).join(delimiter) };
}

const sweep = (env, ...args) => servicegrant(['sweep', ...args], { env });

test.for([
  [['staging', 'prod'], [], 'staging'],
  [['prod', 'staging'], [], 'prod'],
  [['missing', 'empty', 'staging', 'staging', 'prod'], [], 'staging'],
  [['staging', 'prod'], ['--context', 'prod'], 'prod'],
])(
  'with KUBECONFIG=%s %s it asks the cluster that kubectl asks, and names it',
  async ([names, args, chosen]) => {
    const asked = [];
    const servers = {};
    for (const name of ['staging', 'prod']) servers[name] = await relay(cluster, () => void asked.push(name));
    const env = envOf(
      { staging: config('staging', servers.staging), prod: config('prod', servers.prod), empty: '' },
      ...names,
    );
    expect((await run(requireTool('kubectl'), ['get', '--raw', '/version', ...args], { env })).status).toBe(
      0,
    );
    // All of stderr, so that it holds no deprecation warning.
    expect((await sweep(env, ...args)).stderr).toBe(
      `Cluster: ${chosen} (${servers[chosen]})\nOf 0 grants, 0 expired: 0 deleted, 0 renewed meanwhile, 0 failed.\n`,
    );
    expect(asked).toEqual([chosen, chosen, chosen]);
  },
);

test('an unknown context, a broken file or no file at all is a usage error', async () => {
  const env = envOf({ prod: config('prod', cluster.server) }, 'prod');
  expect(await sweep(env, '--context', 'pord')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('one of prod'),
  });
  expect(await sweep(envOf({ bad: 'a: [' }, 'bad'))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: cannot read the kubeconfig.*\n$/),
  });
  const outsidePod = { ...envOf({}, 'missing'), KUBERNETES_SERVICE_HOST: '' };
  expect(await sweep(outsidePod)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no cluster is configured'),
  });
});

test('it reads a tokenFile, and impersonates as the kubeconfig says', async () => {
  const withUser = (user) =>
    envOf({ config: config('prod', cluster.server, user), token: `${token}\n` }, 'config');
  expect((await sweep(withUser({ tokenFile: 'token' }))).status).toBe(0);
  expect((await sweep(withUser({ token, as: 'someone' }))).stderr).toContain('HTTP 403');
  expect((await sweep(withUser({ token, as: 'someone', 'as-groups': ['system:masters'] }))).status).toBe(0);
});

test('a login plugin gets KUBERNETES_EXEC_INFO and a time limit', async () => {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: './login',
    env: [{ name: 'TOKEN', value: token }],
  };
  const withPlugin = (script) =>
    envOf({ config: config('prod', cluster.server, { exec }), login: `#!/bin/sh\n${script}\n` }, 'config');
  const good = await sweep(
    withPlugin(`echo "$KUBERNETES_EXEC_INFO" >&2; echo '{"status":{"token":"'$TOKEN'"}}'`),
  );
  expect(good.status).toBe(0);
  expect(JSON.parse(good.stderr.split('\n')[0])).toEqual({
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false },
  });
  expect(await sweep(withPlugin('exec sleep 60'), '--timeout', '1')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('gave no answer in 1 s'),
  });
});

/** Whether kubectl, and then the sweep, could list the grants. */
async function bothList(env, reset = () => {}) {
  const { status } = await run(
    requireTool('kubectl'),
    ['get', 'servicegrants', '--cache-dir', writeTree({})],
    { env },
  );
  reset();
  return [status, (await servicegrantProcess(['sweep'], { env })).status];
}

test.for([
  ['a last line of ---', (text) => `${text}---\n`],
  ['a key twice', (text) => `${text}current-context: prod\n`],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['yes for true', (text) => text.replace('certificate-authority: ca.crt', 'insecure-skip-tls-verify: yes')],
  [
    'a token beside a tokenFile that is gone',
    (text) => text.replace(/^( *)token:/m, '$1tokenFile: gone\n$&'),
  ],
])('it connects as kubectl does, by a kubeconfig with %s', async ([, edit]) => {
  const clean = yamlOf(config('prod', cluster.server));
  expect(edit(clean)).not.toBe(clean);
  const env = envOf({}, 'config');
  writeFileSync(env.KUBECONFIG, edit(clean));
  expect(await bothList(env)).toEqual([0, 0]);
});

test('it trusts an intermediate authority, and with none given, only what the system does', async () => {
  const middle = await issue('middle', [{ name: 'basicConstraints', cA: true }], cluster.authority.ca);
  const identity = await issue(
    'localhost',
    [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
    middle,
  );
  const server = await listening(createRelay(cluster, () => {}, identity));
  expect(await bothList(envOf({ config: config('prod', server), 'ca.crt': middle.cert }, 'config'))).toEqual([
    0, 0,
  ]);

  const env = envOf(
    { config: config('prod', cluster.server, { token }, { 'certificate-authority': undefined }) },
    'config',
  );
  const store = writeTree({ 'own.pem': cluster.authority.ca.cert });
  expect(await bothList(env)).toEqual([1, 1]);
  expect(await bothList({ ...env, SSL_CERT_FILE: join(store, 'own.pem') })).toEqual([0, 0]);
  expect(await bothList({ ...env, SSL_CERT_DIR: store })).toEqual([0, 0]);
});

test.for([
  ['a 503 with Retry-After', [503, 'starting', { 'retry-after': '1' }], 0],
  ['a 503 without', 503, 1],
  ['a reset', 'reset', 0],
])('after %s it does as kubectl does', async ([, failure, status]) => {
  let answers = [failure];
  const env = envOf(
    {
      config: config(
        'prod',
        await relay(cluster, (method, url) => url.startsWith(GRANTS) && answers.shift()),
      ),
    },
    'config',
  );
  expect(await bothList(env, () => (answers = [failure]))).toEqual([status, status]);
});

test('it impersonates a UID and extras as kubectl does', async () => {
  const sent = [];
  const server = await relay(cluster, (method, url, headers) => {
    sent.push(
      Object.entries(headers)
        .filter(([name]) => name.startsWith('impersonate'))
        .sort(),
    );
  });
  const user = {
    token,
    as: 'a',
    'as-uid': '7',
    'as-groups': ['system:masters'],
    'as-user-extra': { 'example.com/why': ['b'] },
  };
  expect(await bothList(envOf({ config: config('prod', server, user) }, 'config'))).toEqual([0, 0]);
  expect(sent[0]).toHaveLength(4);
  expect(sent.at(-1)).toEqual(sent[0]);
});

test.for([
  ['has expired', ',"expirationTimestamp":"2020-01-01T00:00:00Z"'],
  ['is refused', ''],
])('it runs a login plugin again once its token %s', async ([, expiry]) => {
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './login' };
  const login = `#!/bin/sh
if [ -e "$0.ran" ]; then echo '{"status":{"token":"${token}"}}'; else echo '{"status":{"token":"old"${expiry}}}'; fi
touch "$0.ran"
`;
  const tokens = [];
  const server = await relay(cluster, (method, url, headers) => void tokens.push(headers.authorization));
  expect((await sweep(envOf({ config: config('prod', server, { exec }), login }, 'config'))).status).toBe(0);
  expect(tokens).toEqual([...(expiry ? [] : ['old']), token, token].map((each) => `Bearer ${each}`));
});

test('it goes through HTTPS_PROXY', async () => {
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    const onward = connect(new URL(cluster.server).port, '127.0.0.1', () =>
      socket.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  // Loopback is never proxied, so the server has a name that only the proxy sees.
  const env = envOf(
    { config: config('prod', 'https://api.invalid:6443', { token }, { 'tls-server-name': 'localhost' }) },
    'config',
  );
  const result = await sweep({
    ...env,
    HTTPS_PROXY: `127.0.0.1:${proxy.address().port}`,
    NO_PROXY: 'other.invalid',
  });
  expect([result.stderr, tunnels]).toEqual([expect.stringContaining('Of 0 grants'), ['api.invalid:6443']]);
});

test.for([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'ample.com, other.org', true],
  ['https://api.example.com', 'other.org, example.com', false],
  ['https://api.example.com', '.example.com:443', false],
  ['https://api.example.com:6443', 'example.com:443', true],
  ['https://example.com', '.example.com', true],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.3.0/24,192.0.2.0/99', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://api.example.com', '*', false],
])('%s with NO_PROXY=%s is proxied: %s', ([server, exceptions, isProxied]) => {
  const env = { https_proxy: 'http://proxy.example.com', NO_PROXY: exceptions };
  expect(proxyFor(new URL(server), env)).toBe(isProxied ? env.https_proxy : undefined);
});

test('it waits out a 429, and starts a list again after a 410, counting no grant twice', async () => {
  const grants = Array.from({ length: 501 }, (_, index) => grant({ name: `grant-${index}` }));
  await inBatches(grants, (body) => cluster.must('POST', GRANTS, { body }));
  const answers = [429, undefined, 410];
  const address = await relay(cluster, () => answers.shift());
  expect((await sweep({ KUBECONFIG: cluster.kubeconfig(token, address) })).stderr).toContain('Of 501 grants');
  expect(answers).toEqual([]);
});
