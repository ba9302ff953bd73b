import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { status } from '@grpc/grpc-js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { disruptionBudget, runtimeConfig } from '../../src/install/runtime.ts';
import { clientCredentials, createAuthority, FOR_CLIENTS, issue } from '../support/certificates.js';
import { run } from '../support/command.js';
import { grant } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, temporaryDirectory, writeTree } from '../support/files.js';
import { SERVER } from '../support/paths.js';
import { eventually } from '../support/processes.js';
import { connect, encode, LOOPBACK, policiesOf, requestFor, startServer } from '../support/server.js';

const request = requestFor(grant());
let authority, stranger;
// For the cases that neither read its log nor change its state.
let shared;

beforeAll(async () => {
  [authority, stranger] = await Promise.all([createAuthority(), createAuthority('stranger')]);
  shared = await startServer();
});

afterAll(() => shared?.stop());

async function serve(options) {
  const server = await startServer(options);
  onTestFinished(() => server.stop());
  return server;
}

function open({ address }, credentials) {
  // TLS does not allow an IP address as a server name.
  const connection = connect(credentials ? address.replace('127.0.0.1', 'localhost') : address, credentials);
  onTestFinished(connection.close);
  return connection;
}

async function expectPair(connection, version) {
  expect(policiesOf(await connection.call(request, version))).toEqual(expectedPair());
}

describe('mutual TLS', () => {
  test('serves a verified client, in v1 and v1beta1, and nobody else', async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    for (const version of ['v1', 'v1beta1'])
      await expectPair(open(server, clientCredentials(authority)), version);
    for (const credentials of [
      clientCredentials(authority, null),
      clientCredentials(authority, stranger.client),
      undefined,
    ]) {
      await expect(open(server, credentials).call(request)).rejects.toMatchObject({
        code: status.UNAVAILABLE,
      });
    }
    await eventually(() => expect(server.output()).toContain('its TLS handshake failed'));
  });

  test('logs nothing of a TCP probe', async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    const [host, port] = server.address.split(':');
    await once(connectTcp({ host, port }).end().resume(), 'close');
    await expectPair(open(server, clientCredentials(authority)));
    expect(server.output()).not.toContain('Refused');
  });

  test("serves a client whose certificate has its authority's subject, as Crossplane's has, but no look-alike", async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    const namesake = (...args) => issue('test authority', ...args);
    await expectPair(open(server, clientCredentials(authority, await namesake(FOR_CLIENTS, authority.ca))));

    const between = (from, to) => ({ notBeforeDate: new Date(from), notAfterDate: new Date(to) });
    const lookAlikes = {
      'self-signed': await namesake(FOR_CLIENTS),
      'from an authority of the same name': await namesake(FOR_CLIENTS, (await createAuthority()).ca),
      "another function's": await namesake([{ name: 'extKeyUsage', serverAuth: true }], authority.ca),
      expired: await namesake(FOR_CLIENTS, authority.ca, between('2020-01-01', '2021-01-01')),
      'not valid yet': await namesake(FOR_CLIENTS, authority.ca, between('2999-01-01', '3000-01-01')),
    };
    for (const [what, identity] of Object.entries(lookAlikes)) {
      await expect(
        open(server, clientCredentials(authority, identity)).call(request),
        what,
      ).rejects.toMatchObject({ code: status.UNAVAILABLE });
    }
    expect(server.output()).toContain('Refused a client');
  });

  test('resumes no session, so every connection shows its certificate', async () => {
    const [, port] = (await serve({ args: ['--tls-certs-dir', authority.serverDirectory] })).address.split(
      ':',
    );
    const dial = (options) => {
      const socket = connectTls({
        host: '127.0.0.1',
        port,
        ca: authority.ca.cert,
        ALPNProtocols: ['h2'],
        ...options,
      });
      onTestFinished(() => socket.destroy());
      return socket.on('error', () => {}).resume();
    };
    const [session] = await once(dial(authority.client), 'session');
    const second = dial({ session });
    await once(second, 'secureConnect');
    expect(second.isSessionReused()).toBe(false);
  });

  test('finds the directory by its other flag and by the environment', async () => {
    const directory = authority.serverDirectory;
    for (const options of [
      { args: ['--tls-server-certs-dir', directory] },
      { args: [], env: { TLS_SERVER_CERTS_DIR: directory } },
    ]) {
      await expectPair(open(await serve(options), clientCredentials(authority)));
    }
  });

  test('follows a rotation, and keeps serving through a half-written one', async () => {
    const directory = writeTree(authority.serverFiles);
    const server = await serve({ args: ['--tls-certs-dir', directory] });
    writeTree({ 'tls.crt': stranger.server.cert }, directory);
    await eventually(() => expect(server.output()).toContain('Keeping the previous certificates'));
    await expectPair(open(server, clientCredentials(authority)));

    writeTree(stranger.serverFiles, directory);
    await eventually(() => expectPair(open(server, clientCredentials(stranger))));
    const formerClient = open(server, clientCredentials(stranger, authority.client));
    await expect(formerClient.call(request)).rejects.toMatchObject({ code: status.UNAVAILABLE });
  });
});

const pod = runtimeConfig().spec.deploymentTemplate.spec.template;
const [container] = pod.spec.containers;

function dialTcp(address, options) {
  const [host, port] = address.split(':');
  return connectTcp({ host, port, ...options }).on('error', () => {});
}

/** What the kubelet does with a probe: resolves to whether it passed. */
function probe({ metricsAddress }, { httpGet, timeoutSeconds }) {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  return fetch(`http://${metricsAddress}${httpGet.path}`, { signal }).then(
    ({ ok }) => ok,
    () => false,
  );
}

describe.skipIf(!existsSync('/proc/self/status'))('unfinished handshakes (needs Linux)', () => {
  // The header of a TLS record whose 16 KiB never come.
  const HALF_A_HELLO = Buffer.from([22, 3, 1, 0x40, 0]);

  /** Resolves to the sockets that are still open. It comes from another loopback address than Crossplane. */
  async function flood(address, count, greeting) {
    const sockets = new Set();
    onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
    for (let opened = 0; opened < count; opened += 100) {
      const batch = Array.from({ length: 100 }, (_, index) => {
        const socket = dialTcp(address, { localAddress: '127.0.0.2' }).resume();
        sockets.add(socket.once('close', () => sockets.delete(socket)));
        if (index % 2 === 0) socket.write(greeting);
        return once(socket, 'connect');
      });
      await Promise.all(batch);
    }
    return sockets;
  }

  /** Resolves once the server speaks HTTP/2, which it does only to a verified client. */
  async function finishHandshake(socket) {
    const options = { socket, ca: authority.ca.cert, ALPNProtocols: ['h2'], ...authority.client };
    const session = connectHttp2('https://localhost', { createConnection: () => connectTls(options) });
    onTestFinished(() => session.destroy());
    await once(session, 'remoteSettings');
  }

  const metricsOf = async ({ metricsAddress }) => (await fetch(`http://${metricsAddress}/metrics`)).text();

  test("5,000 are all closed, within the pod's memory, while Crossplane is served", async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    const established = dialTcp(server.address);
    await finishHandshake(established);

    const flooding = flood(server.address, 5000, HALF_A_HELLO);
    await expectPair(open(server, clientCredentials(authority)));
    const sockets = await flooding;
    await expectPair(open(server, clientCredentials(authority)));
    await eventually(() => expect(sockets.size).toBe(0), { timeout: 30_000 });

    // It is older than the deadline by now.
    expect(established.destroyed).toBe(false);
    const [, peakKib] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'));
    expect(peakKib / 1024).toBeLessThan(parseInt(container.resources.limits.memory));
    const metrics = await metricsOf(server);
    expect(metrics).toContain('dropped_connections_total{cause="overflow"}');
    expect(metrics).toContain('dropped_connections_total{cause="timeout"}');
    expect(server.output()).not.toContain('Refused');
  });

  test('a flood does not push out a slow client at another address', async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    const slow = dialTcp(server.address).resume();
    onTestFinished(() => slow.destroy());
    await once(slow, 'connect');
    const sockets = await flood(server.address, 400, HALF_A_HELLO);
    await eventually(() => expect(sockets.size).toBeLessThan(256));
    expect(slow.destroyed).toBe(false);
    await finishHandshake(slow);
  });

  test('the metrics port caps them too, and still answers the probe', async () => {
    const server = await serve();
    const sockets = await flood(server.metricsAddress, 400, 'GET /metr');
    await eventually(() => expect(sockets.size).toBeLessThanOrEqual(256));
    expect(await metricsOf(server)).toContain('dropped_connections_total{cause="overflow"}');
  });
});

test('a hung process still accepts connections, but fails enough probes within 15 s to leave the Service', async () => {
  const { readinessProbe, livenessProbe } = container;
  const server = await serve();
  await eventually(async () => expect(await probe(server, readinessProbe)).toBe(true));

  server.signal('SIGSTOP');
  const socket = dialTcp(server.address);
  await once(socket, 'connect');
  socket.destroy();
  expect(await Promise.all([probe(server, readinessProbe), probe(server, livenessProbe)])).toEqual([
    false,
    false,
  ]);
  const { periodSeconds, failureThreshold, timeoutSeconds } = readinessProbe;
  expect(Math.max(periodSeconds, timeoutSeconds) * failureThreshold + timeoutSeconds).toBeLessThan(15);

  server.signal('SIGCONT');
  await eventually(async () => expect(await probe(server, readinessProbe)).toBe(true));
});

test("the disruption budget and the example policy select the function's pods, and let its probes in", () => {
  const selector = { matchLabels: pod.metadata.labels };
  expect(disruptionBudget(DEFAULT_SETTINGS).spec.selector).toEqual(selector);
  const [{ spec }] = parseStream(readFileSync('examples/crossplane-system/policies.yaml', 'utf8'));
  expect(spec.endpointSelector).toEqual(selector);
  const [{ ports }] = spec.ingress.find(({ fromEntities }) => fromEntities?.includes('host')).toPorts;
  for (const { httpGet } of [container.readinessProbe, container.livenessProbe])
    expect(ports).toContainEqual({ port: String(httpGet.port), protocol: 'TCP' });
});

describe('a start that cannot work gives one line and a non-zero exit', () => {
  async function expectFailure(args, says, exit = 1) {
    const { status, stdout, stderr } = await run(process.execPath, [SERVER, ...LOOPBACK, ...args]);
    expect((stdout + stderr).trimEnd().split('\n')).toEqual([expect.stringContaining(says)]);
    expect(status).toBe(exit);
  }
  const withFiles = (files) => ['--tls-certs-dir', writeTree({ ...authority.serverFiles, ...files })];

  test('an empty directory', () => expectFailure(['--tls-certs-dir', temporaryDirectory()], 'tls.crt'));
  test('an empty directory name', () => expectFailure(['--tls-server-certs-dir='], 'name is empty'));
  test('no authority', () => expectFailure(withFiles({ 'ca.crt': '' }), 'ca.crt is not'));
  test("another certificate's key", () =>
    expectFailure(withFiles({ 'tls.key': stranger.server.key }), 'tls.key is not'));
  test('a malformed address', () => expectFailure(['--insecure', '--address', '9443'], 'host:port', 2));
  test('a malformed size', () =>
    expectFailure(['--insecure', '--max-recv-message-size', '4MB'], 'whole number of MiB', 2));
  test.for(['--address', '--metrics-address'])('a busy %s', async (flag) => {
    await expectFailure(['--insecure', flag, shared.address], `choose another with ${flag}`);
  });
});

describe('a bad message gets a logged gRPC error, and the server carries on', () => {
  const nested = (depth) => (depth === 0 ? 1 : { deeper: nested(depth - 1) });
  const oversized = encode({ ...request, context: { filler: 'x'.repeat(5 * 2 ** 20) } });

  test.for([
    ['oversized', oversized, 'RESOURCE_EXHAUSTED'],
    ['too deep', encode({ ...request, context: nested(200) }), 'INTERNAL'],
    ['malformed', Buffer.from([0x12, 0xff, 0xff, 0x03, 0x01]), 'INTERNAL'],
  ])('%s', async ([, bytes, code]) => {
    const server = await serve();
    const connection = open(server);
    await expect(connection.sendBytes(bytes)).rejects.toMatchObject({ code: status[code] });
    await eventually(() => expect(server.logs().filter((line) => line.code === code)).toHaveLength(1));
    await expectPair(connection);
  });

  test('the size limit can be raised', async () => {
    const connection = open(await serve({ args: ['--insecure', '--max-recv-message-size', '8'] }));
    const large = {
      ...request,
      meta: { tag: 'tag' },
      credentials: { large: { credentialData: { data: { key: oversized } } } },
    };
    expect(policiesOf(await connection.call(large))).toEqual(expectedPair());
  });
});

test('answers gRPC health checks', async () => {
  const { unary } = open(shared);
  const check = (bytes) =>
    unary(
      '/grpc.health.v1.Health/Check',
      (same) => same,
      (same) => [...same],
      bytes,
    );
  expect(await check(Buffer.alloc(0))).toEqual([0x08, 1]);
  await expect(check(Buffer.from('\n\x05other'))).rejects.toMatchObject({ code: status.NOT_FOUND });
});

test('counts calls by reason, and logs each with --debug', async () => {
  const server = await serve({ args: ['--insecure', '--debug'] });
  const connection = open(server);
  for (const expiresAt of [undefined, undefined, '2000-01-01'])
    await connection.call(requestFor(grant({ expiresAt })));
  const metrics = await (await fetch(`http://${server.metricsAddress}/metrics`)).text();
  expect(metrics).toContain('servicegrant_function_calls_total{reason="Accepted"} 2');
  expect(metrics).toContain('servicegrant_function_calls_total{reason="Expired"} 1');
  expect(metrics).toContain('servicegrant_function_call_duration_seconds_count 3');
  const reasons = () => server.logs().flatMap(({ level, reason }) => (level === 'debug' ? [reason] : []));
  await eventually(() => expect(reasons()).toEqual(['Accepted', 'Accepted', 'Expired']));
});

test('an empty metrics address turns metrics off', async () => {
  expect((await serve({ args: ['--insecure', '--metrics-address='] })).metricsAddress).toBeUndefined();
});

describe('SIGTERM', () => {
  /** A call whose request has not been sent yet. */
  async function beginCall(server) {
    const session = connectHttp2(`http://${server.address}`).on('error', () => {});
    onTestFinished(() => session.destroy());
    const headers = {
      ':method': 'POST',
      ':path': '/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction',
    };
    const stream = session
      .request({ ...headers, 'content-type': 'application/grpc', te: 'trailers' })
      .on('error', () => {});
    await once(session, 'remoteSettings');
    await new Promise((resolve) => session.ping(resolve));
    server.signal('SIGTERM');
    await eventually(() => expect(server.output()).toContain('Draining'));
    return stream;
  }

  test('lets an open call finish', async () => {
    const server = await serve();
    const stream = await beginCall(server);
    const message = encode(request);
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(message.length, 1);
    stream.resume().end(Buffer.concat([prefix, message]));
    expect((await once(stream, 'trailers'))[0]['grpc-status']).toBe('0');
    expect(await server.exited).toBe(0);
    expect(server.output()).not.toContain('drain deadline');
  });

  test('does not wait on an idle connection', async () => {
    const server = await serve({ args: ['--tls-certs-dir', authority.serverDirectory] });
    await expectPair(open(server, clientCredentials(authority)));
    server.signal('SIGTERM');
    expect(await server.exited).toBe(0);
    expect(server.output()).not.toContain('drain deadline');
  });

  test('does not wait for ever on a stuck one', async () => {
    const server = await serve();
    await beginCall(server);
    expect(await server.exited).toBe(0);
    expect(server.output()).toContain('drain deadline');
  });
});
