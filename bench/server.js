import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ready, RunFunctionResponse } from '@crossplane-org/function-sdk-typescript';
import { succeed } from '../test/support/command.js';
import { lacking, programs, withoutCrossplanes } from '../test/support/crossplane-programs.js';
import { entry } from '../test/support/documents.js';
import { parseStream } from '../test/support/files.js';
import { PROJECT, SERVER } from '../test/support/paths.js';
import { encode, policiesOf, withAnswers } from '../test/support/server.js';
import { liveCeiling, liveRequest, pair } from './live-request.js';
import { startTarget } from './load.js';
import { interleave, report, skip } from './report.js';

const WARM_UP = 4000;
const ROUNDS = 7;
const CALLS_A_ROUND = 1000;
const SOAK = { rounds: 10, calls: 20_000 };
const read = (path) => readFileSync(join(PROJECT, path), 'utf8');

/** This Node with no flags, and Node 24 with the flags of the image's entry point. */
async function runtimes() {
  const found = [[`Node ${process.version}`, [process.execPath]]];
  const node24 = join(PROJECT, '.tools/node24/bin/node');
  if (!existsSync(node24)) {
    skip('Node 24', 'needs scripts/install-tools.sh');
    return found;
  }
  const flags = JSON.parse(/^ENTRYPOINT (.*)/m.exec(read('Dockerfile'))[1]).slice(1, -1);
  return [
    ...found,
    [`Node ${(await succeed(node24, ['--version'])).trim()}, as in the image`, [node24, ...flags]],
  ];
}

/** No contender is timed unless it gives the right, ready pair. */
function assertPair(response) {
  assert.deepEqual(
    Object.fromEntries(
      Object.entries(policiesOf(response)).map(([key, policy]) => [key, withoutCrossplanes(policy)]),
    ),
    pair,
  );
  for (const { ready } of Object.values(response.desired.resources)) assert.equal(ready, Ready.READY_TRUE);
  return response;
}

/** The calls of one reconcile through a template and then function-auto-ready. */
async function templatingSteps(started) {
  const [templating, autoReady] = await Promise.all(
    [programs.templating, programs.autoReady].map((program) =>
      startTarget((address) => [program, '--insecure', '--address', address]),
    ),
  );
  started.push(templating, autoReady);
  const inline = { template: read('bench/policies.gotmpl') };
  const first = {
    ...liveRequest,
    input: {
      apiVersion: 'gotemplating.fn.crossplane.io/v1beta1',
      kind: 'GoTemplate',
      source: 'Inline',
      inline,
    },
  };
  const second = { ...liveRequest, desired: assertPair(await templating.call(first)).desired };
  assertPair(await autoReady.call(second));
  return [
    [templating, encode(first)],
    [autoReady, encode(second)],
  ];
}

/** The calls of one reconcile, as Crossplane makes them: again for as long as the lookups change. */
async function reconcileSteps(server, step, objects) {
  const given = (step.requirements?.requiredResources ?? []).map(({ requirementName, kind }) => [
    requirementName,
    { items: objects.filter((each) => each.kind === kind).map((resource) => ({ resource })) },
  ]);
  const first = { ...liveRequest, input: step.input, requiredResources: Object.fromEntries(given) };
  const response = await server.call(first);
  const requests = [first];
  if (response.requirements) {
    const { requiredResources } = withAnswers(first, response, objects);
    requests.push({ ...first, requiredResources: { ...first.requiredResources, ...requiredResources } });
  }
  assertPair(await server.call(requests.at(-1)));
  return requests.map((request) => [server, encode(request)]);
}

/** The two parties' entries among `size` in all. */
function catalogOf(size) {
  const others = Array.from({ length: size - 2 }, (_, index) =>
    entry(`space-${index}`, `team${index}/app/dev`),
  );
  return [
    entry('alpha-shop-dev', 'alpha/shop/dev', { services: { orders: {} } }),
    entry('bravo-dispatch-dev', 'bravo/dispatch/dev', { services: { intake: {} } }),
    ...others,
  ];
}

async function cpuOf(steps, calls) {
  let total = 0;
  for (const [target, bytes] of steps) total += await target.cpuPerCall(bytes, calls);
  return total;
}

async function soak(server, steps) {
  const resident = [];
  for (let round = 0; round < SOAK.rounds; round += 1) {
    await cpuOf(steps, SOAK.calls / steps.length);
    resident.push(server.residentMegabytes());
  }
  const [early, late] = [resident.slice(0, SOAK.rounds / 2), resident.slice(SOAK.rounds / 2)].map((half) =>
    Math.max(...half),
  );
  report('peak memory over 200,000 calls', server.peakMegabytes(), { unit: ' MB', limit: 150 });
  report('memory in the second 100,000 / in the first', late / early, {
    unit: 'x',
    limit: 1.1,
    detail: `${late.toFixed(0)} MB / ${early.toFixed(0)} MB`,
  });
}

async function benchRuntime(node, templating) {
  const server = await startTarget((address) => [
    ...node,
    SERVER,
    '--insecure',
    '--address',
    address,
    '--metrics-address',
    '127.0.0.1:0',
  ]);
  const bytes = encode(liveRequest);
  const responseBytes = RunFunctionResponse.encode(assertPair(await server.call(liveRequest))).finish()
    .length;
  const echo = await startTarget((address) => [
    ...node,
    join(import.meta.dirname, 'echo.js'),
    address,
    responseBytes,
  ]);
  const [shipped] = parseStream(read('apis/composition.yaml'))[0].spec.pipeline;
  const withCatalog = { ...shipped, input: { ...shipped.input, catalog: true } };
  const steps = {
    echo: [[echo, bytes]],
    call: [[server, bytes]],
    shipped: await reconcileSteps(server, shipped, [liveCeiling]),
    released: await reconcileSteps(server, { input: shipped.input }, [liveCeiling]),
    smallCatalog: await reconcileSteps(server, withCatalog, [liveCeiling, ...catalogOf(2)]),
    largeCatalog: await reconcileSteps(server, withCatalog, [liveCeiling, ...catalogOf(2000)]),
    ...(templating && { templating }),
  };

  for (const each of Object.values(steps)) await cpuOf(each, WARM_UP);
  const cpu = await interleave(
    Object.fromEntries(Object.entries(steps).map(([name, each]) => [name, () => cpuOf(each, CALLS_A_ROUND)])),
    ROUNDS,
  );
  const compare = (what, name, baseline, limit) =>
    report(what, cpu[name] / cpu[baseline], {
      unit: 'x',
      limit,
      detail: `${cpu[name].toFixed(0)} µs / ${cpu[baseline].toFixed(0)} µs`,
    });
  compare(`CPU of a call (${bytes.length} bytes) / an echo`, 'call', 'echo', 5);
  if (templating) {
    compare('CPU of a reconcile as shipped / templating', 'shipped', 'templating', 0.2);
    compare('CPU of one that asks for the ceilings / templating', 'released', 'templating', 0.5);
    compare('CPU of one with the catalog / templating', 'largeCatalog', 'templating', 0.5);
  }
  compare('CPU of a reconcile with 2,000 entries / with 2', 'largeCatalog', 'smallCatalog', 1.2);
  await soak(server, steps.shipped);
  await Promise.all([server.stop(), echo.stop()]);
}

export async function benchServer() {
  const started = [];
  const missing = lacking('templating', 'autoReady', 'isolation');
  if (missing) skip('the comparison with templating', missing);
  const templating = missing ? undefined : await templatingSteps(started);
  for (const [name, node] of await runtimes()) {
    console.log(` ${name}`);
    await benchRuntime(node, templating);
  }
  await Promise.all(started.map((target) => target.stop()));
}
