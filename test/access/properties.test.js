import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { pathToRegex } from '../../src/api/route.ts';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { memoize } from '../../src/base/collections.ts';
import { diffAccess } from '../../src/commands/diff/access.ts';
import { isAccepted } from '../../src/grant/entry.ts';
import { standaloneFacts } from '../../src/grant/facts.ts';
import { NAMESPACE_LABEL, toPolicies } from '../../src/grant/policies.ts';
import { toCall } from '../../src/network/decision.ts';
import { Network } from '../../src/network/network.ts';
import { readRequest } from '../../src/network/request.ts';

import { grant, INTAKE, ORDERS, service } from '../support/documents.js';
import { workspaceOf } from '../support/workspace.js';

const SEED = 20270301;
const FACTS = standaloneFacts(DEFAULT_SETTINGS, Date.parse('2027-01-01'));
const CART = 'alpha/shop/dev/cart';
const compile = memoize((pattern) => RE2JS.compile(pattern));
const party = (text) => FACTS.parties.locate(service(text));
const often = (usual, ...rare) => fc.constantFrom(usual, usual, usual, usual, ...rare);

const paths = fc
  .tuple(
    fc.array(fc.constantFrom('a', 'b.c', '{id}', '{x}'), { maxLength: 2 }),
    fc.constantFrom('', '/', '/**'),
  )
  .map(([segments, tail]) => ['', ...segments].join('/') + tail || '/');
const routes = fc.array(fc.record({ method: often('GET', 'POST'), path: paths }), {
  minLength: 1,
  maxLength: 4,
});
const grants = fc.record({
  subject: often(ORDERS, CART),
  ports: often([80], [81], [80, 81]),
  http: fc.option(routes, { nil: undefined, freq: 8 }),
  expiresAt: often(undefined, '2026-01-01', '2028-01-01', '2029-01-01'),
  authentication: often(undefined, { mode: 'required' }),
});

function modelOf(fields) {
  const grants = fields.map((each, index) => grant({ name: `g${index}`, ...each }));
  const workspace = workspaceOf({ grants, now: FACTS.now });
  return { ...workspace, network: Network.of(workspace) };
}

function policiesOf(access) {
  return access.entries
    .filter(isAccepted)
    .flatMap((record) => toPolicies(record.grant).map(({ policy }) => policy));
}

/** Reads the rendered policies alone, as Cilium would: both halves must let the request through. */
function policiesAllow(policies, { subject, target, port, method, path }) {
  const admits = ({ ports, rules }) =>
    ports.some((each) => each.port === String(port) && each.protocol === 'TCP') &&
    (!rules ||
      rules.http.some((rule) => compile(rule.method).matches(method) && compile(rule.path).matches(path)));
  const half = (direction, peers, own, peer) =>
    policies
      .filter(
        ({ metadata, spec }) =>
          metadata.namespace === own.namespace && spec.endpointSelector.matchLabels.app === own.service,
      )
      .flatMap(({ spec }) => spec[direction] ?? [])
      .filter((rule) =>
        rule[peers].some(
          ({ matchLabels }) =>
            matchLabels[NAMESPACE_LABEL] === peer.namespace && matchLabels.app === peer.service,
        ),
      )
      .some(({ toPorts }) => toPorts.some(admits));
  return half('egress', 'toEndpoints', subject, target) && half('ingress', 'fromEndpoints', target, subject);
}

test('can-i agrees with RE2 matching on the rendered policies', () => {
  const requests = fc.record({
    pair: often([ORDERS, INTAKE], [CART, INTAKE], [INTAKE, ORDERS]),
    port: often(80, 81),
    method: often('GET', 'POST', 'HEAD'),
    segments: fc.array(often('a', 'b.c', 'b.c', 'bxc', 'A', 'ab', 'a;v', '%20'), { maxLength: 3 }),
    tail: often('', '/'),
    query: often('', '?', '?q=/a;b'),
    // Envoy removes these before it matches.
    detour: often('', '/', '/.', '/z/..'),
  });
  const seen = { true: 0, false: 0 };
  fc.assert(
    fc.property(
      fc.array(grants, { maxLength: 4 }),
      fc.array(requests, { minLength: 20, maxLength: 20 }),
      (fields, asked) => {
        const access = modelOf(fields);
        const policies = policiesOf(access);
        for (const { pair, port, method, segments, tail, query, detour } of asked) {
          const path = (['', ...segments].join('/') + tail || '/') + query;
          const call = { subject: party(pair[0]), target: party(pair[1]), port, protocol: 'TCP' };
          // Envoy leaves a path of nothing but slashes as it is.
          const sent = detour === '/' && segments.length === 0 ? path : detour + path;
          const { outcome } = access.network.decide(toCall({ ...call, request: readRequest(method, sent) }));
          const allowed = outcome === 'allowed';
          expect(allowed).toBe(policiesAllow(policies, { ...call, method, path }));
          seen[allowed] += 1;
        }
      },
    ),
    { seed: SEED, numRuns: 400 },
  );
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(500);
});

function stemsTo(depth) {
  return depth === 0
    ? ['']
    : ['', ...['/a', '/b.c', '/z'].flatMap((first) => stemsTo(depth - 1).map((rest) => first + rest))];
}

// One request of every kind that the generated routes can tell apart. Only a whole port allows the PUT.
const SAMPLES = [ORDERS, CART].flatMap((caller) =>
  [80, 81].flatMap((port) =>
    [
      readRequest('PUT', '/'),
      ...stemsTo(3)
        .flatMap((stem) => (stem ? [stem, `${stem}/`] : ['/']))
        .flatMap((path) => ['GET', 'POST'].map((method) => readRequest(method, path))),
    ].map((request) => ({ subject: party(caller), target: party(INTAKE), port, protocol: 'TCP', request })),
  ),
);

function termsOf(access, question) {
  const { outcome, grants: allowing, grantsOnPort } = access.network.decide(toCall(question));
  if (outcome !== 'allowed') return undefined;
  return `${allowing[0].grant.expiresAt} ${grantsOnPort.some((entry) => entry.grant.authentication)}`;
}

function holds({ subject, ports, scope, except }, { request, ...question }) {
  const has = ({ method, path }) =>
    !path || (method === request.method && compile(pathToRegex(path)).matches(request.path));
  return (
    subject.service === question.subject.service &&
    ports.includes(question.port) &&
    has(scope) &&
    !except.some(has)
  );
}

/** The same requests in other words, or with `keep`, all but one piece of them. */
function respell(fields, keep) {
  const split = ({ method, path }) =>
    path.endsWith('/**')
      ? ['', '/', '/{y}/**'].filter(keep).map((tail) => ({ method, path: path.slice(0, -3) + tail || '/' }))
      : [{ method, path: path.replaceAll('{id}', '{key}') }];
  return fields
    .flatMap((each) =>
      each.ports.map((port) => ({ ...each, ports: [port], http: each.http?.flatMap(split) })),
    )
    .reverse();
}

test('diff is empty exactly when sampled requests get the same answers, and names those that do not', () => {
  const some = (maxLength) => fc.array(grants, { maxLength });
  const seen = { same: 0, gained: 0, lost: 0, changed: 0 };
  fc.assert(
    fc.property(
      some(3),
      some(1),
      some(1),
      fc.integer({ min: 0, max: 6 }),
      (common, removed, added, dropped) => {
        const base = modelOf([...common, ...removed]);
        const head = modelOf([...added, ...respell(common, (_, index) => index !== dropped)]);
        const diff = diffAccess(...[base, head].map((side) => ({ ...side, byGrants: side.network })));
        const answers = SAMPLES.map((question) => ({
          question,
          before: termsOf(base, question),
          after: termsOf(head, question),
        }));
        const differences = {
          gained: answers.filter(({ before, after }) => !before && after),
          lost: answers.filter(({ before, after }) => before && !after),
          changed: answers.filter(({ before, after }) => before && after && before !== after),
        };
        for (const [section, expected] of Object.entries(differences)) {
          expect(diff[section].length > 0).toBe(expected.length > 0);
          expect(
            answers.filter(({ question }) => diff[section].some((slice) => holds(slice, question))),
          ).toEqual(expected);
          if (expected.length > 0) seen[section] += 1;
        }
        if (common.length > 0 && Object.values(diff).flat().length === 0) seen.same += 1;
      },
    ),
    { seed: SEED, numRuns: 150 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});
