import { once } from 'node:events';
import { connect } from 'node:net';
import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { pathToRegex } from '../../src/api/route.ts';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { standaloneFacts } from '../../src/grant/facts.ts';
import { toCall } from '../../src/network/decision.ts';
import { Network } from '../../src/network/network.ts';
import { readRequest } from '../../src/network/request.ts';
import { servicegrant } from '../support/command.js';
import { grant, INTAKE, layOut, ORDERS, service } from '../support/documents.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';
import { workspaceOf } from '../support/workspace.js';
import { ENVOY, load, send, startEnvoy } from './envoy.js';

const GRPC = `/${'acme.logistics.'.repeat(6)}v1.Shipments/CreateParcel`;
const DEEP = '/api/v1/organizations/{org}/projects/{project}/environments/{env}/deployments/{id}';
const ROUTES = [
  ...['/', '/**', '/a', '/a/', '/a/**', '/{id}', '/a/{id}', '/{id}/b.c', '/a/{id}/**', '/maps/**'].map(
    (path) => `GET ${path}`,
  ),
  `POST ${GRPC}`,
  `POST ${DEEP}`,
  'CONNECT /**',
];
const grantFor = (route) => grant({ http: [{ method: route.split(' ')[0], path: route.split(' ')[1] }] });

/** The HTTP rules that `render` gives for a route, or undefined where it is refused. */
async function rendered(route) {
  const { stdout } = await servicegrant(['render', '-'], { input: yamlOf(grantFor(route)) });
  return parseStream(stdout)[1]?.spec.ingress[0].toPorts[0].rules.http;
}

let envoy;
const portOf = (route) => envoy.ports[ROUTES.indexOf(route)];

beforeEach(({ skip }) => skip(!ENVOY, 'needs Envoy (scripts/install-tools.sh, or ENVOY)'));
beforeAll(async () => {
  if (ENVOY) envoy = await startEnvoy(await Promise.all(ROUTES.map(rendered)));
});
afterAll(() => envoy?.stop());

test.for([
  ['GET /maps/**', 'GET /%6daps', 200],
  ['GET /', 'GET //', 403],
  ['GET /a', 'GET /a?next=/b', 200],
  ['GET /a', 'HEAD /a', 403],
  ['GET /a/**', 'GET /a/../admin', 403],
  ['GET /a/**', 'GET /a/%2e%2e/admin', 403],
  ['GET /a/{id}', 'GET /a/x%2Fy', 307],
  ['GET /a/{id}', 'GET /a/x%00', 400],
  [`POST ${GRPC}`, `POST ${GRPC}`, 200],
  [`POST ${GRPC}`, `POST /x${GRPC}`, 403],
  [`POST ${DEEP}`, 'POST /api/v1/organizations/1/projects/2/environments/3/deployments/4?dry=1', 200],
])('under %s, %s gets %i, and the command agrees', async ([route, request, status]) => {
  expect(await send(portOf(route), ...request.split(' '))).toBe(status);
  const root = writeRepository(layOut(grantFor(route)));
  const asked = await servicegrant(['can-i', ORDERS, INTAKE, ...request.split(' '), '--root', root]);
  expect(asked.status).toBe(status === 200 ? 0 : 1);
});

test('can-i agrees with Envoy on generated requests', async () => {
  const facts = standaloneFacts(DEFAULT_SETTINGS, 0);
  const [subject, target] = [ORDERS, INTAKE].map((name) => facts.parties.locate(service(name)));
  const odd = [
    '',
    '.',
    '..',
    '%2e',
    '%2E%2e',
    '%61',
    '%41',
    'b%2ec',
    'bxc',
    'a;v',
    '..;',
    '%3b',
    '%2f',
    '%5C',
    '\\',
    'a\\..',
    '%252e',
    '%00',
    '%20',
    '%3f',
    '%',
  ];
  const segment = fc.oneof(fc.constantFrom('a', 'a', 'b.c'), fc.constantFrom(...odd));
  const paths = fc
    .tuple(fc.array(segment, { maxLength: 4 }), fc.constantFrom('', '', '?', '?q=/../a;%2f'))
    .map(([segments, query]) => `/${segments.join('/')}${query}`);
  const sample = new Set(fc.sample(paths, { seed: 20270301, numRuns: 700 }));

  const disagreements = [];
  let passed = 0;
  for (const route of ROUTES.filter((each) => each.startsWith('GET'))) {
    const network = Network.of(workspaceOf({ grants: [grantFor(route)] }));
    for (const path of sample) {
      const status = await send(portOf(route), 'GET', path);
      const call = toCall({ subject, target, request: readRequest('GET', path) });
      const allowed = network.decide(call).outcome === 'allowed';
      if (allowed !== (status === 200)) disagreements.push(`${route}: ${path} gets ${status}`);
      passed += Number(allowed);
    }
  }
  expect(disagreements).toEqual([]);
  expect(passed).toBeGreaterThan(300);
});

test('a CONNECT route never matches', async () => {
  expect(await send(portOf('CONNECT /**'), 'CONNECT', '127.0.0.1:1')).toBe(403);
});

test('an HTTP/1.0 caller is turned away, even on a granted route', async () => {
  const socket = connect(portOf('GET /a'), '127.0.0.1');
  socket.write('GET /a HTTP/1.0\r\n\r\n');
  const [reply] = await once(socket, 'data');
  socket.destroy();
  expect(String(reply)).toMatch(/^HTTP\/1.1 426/);
});

describe('the size limit', () => {
  const shapes = [
    '/{id}/*',
    '/{id}/*/**',
    '/long.prefix/of/text/{a}/*/{b}',
    `/${'p'.repeat(120)}/{a}/*/{b}/**`,
  ];

  test.for(shapes)('is exact for %s', async (shape) => {
    const pathOf = (length) => shape.replace('*', 'x'.repeat(length));
    let longest = 1;
    while (await rendered(`GET ${pathOf(longest + 1)}`)) longest += 1;
    expect(await load(await rendered(`GET ${pathOf(longest)}`))).toMatchObject({ isLoaded: true });
    const over = await load([{ method: 'GET', path: pathToRegex(pathOf(longest + 1)) }]);
    expect(over).toEqual({ isLoaded: false, log: expect.stringContaining('program size of 101') });
  });

  test('lets the longest literal paths through, anchored or not', async () => {
    const paths = [85, 86, 256].map((length) => '/'.padEnd(length, 'x.'));
    const rules = await Promise.all(
      [...paths, `${'/'.padEnd(253, 'x')}/**`].map((path) => rendered(`GET ${path}`)),
    );
    expect(rules.map(([{ path }]) => path.startsWith('^'))).toEqual([false, true, true, true]);
    expect(await load(rules.flat())).toMatchObject({ isLoaded: true });
  });
});
