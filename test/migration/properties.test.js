import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { toPolicies } from '../../src/cilium/policies.ts';
import { readPolicies } from '../../src/cilium/read/policies.ts';
import { planImport } from '../../src/migration/import-grants.ts';
import { factsOf, readPlatform } from '../../src/repository/platform.ts';
import { evaluate } from '../../src/rules/evaluate.ts';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { DISPATCH, egress, ENVIRONMENTS, ingress, NAMESPACE, pods, SHOP } from './policies.js';

const RUNS = { seed: 20300301, numRuns: 200 };

const fileOf = (values) => ({
  path: 'input.yaml',
  text: '',
  faults: [],
  documents: values.map((value) => ({ file: 'input.yaml', value, lineOf: () => 1 })),
});
const platform = readPlatform({
  settings: [],
  ceilings: [],
  grants: [],
  environments: [fileOf(ENVIRONMENTS)],
});

function render(grants) {
  return grants.flatMap((document) => {
    const verdict = evaluate(document, factsOf(platform, 0));
    expect(verdict.outcome).toBe('accepted');
    return toPolicies(verdict.grant).map(({ policy }) => policy);
  });
}

function importPolicies(policies) {
  const { rules, faults } = readPolicies([fileOf(policies)], 'app');
  expect(faults).toEqual([]);
  const { grants, left } = planImport({ rules, platform, now: 0, existing: [], usedNames: [] });
  return { left, policies: render(grants.map(({ name, spec }) => ({ ...grant({ name }), spec }))) };
}

const compiled = new Map();
function matches(pattern, text) {
  if (!pattern) return true;
  if (!compiled.has(pattern)) compiled.set(pattern, RE2JS.compile(pattern));
  return compiled.get(pattern).matches(text);
}

/** Cilium's verdict under default deny, written apart from the code under test. */
function allows(policies, { caller, callee, port, protocol, method, path }) {
  const selects = ({ matchLabels = {} }, pod) =>
    Object.entries(matchLabels).every(([key, value]) => pod[key] === value);
  const opens = ({ ports, rules }) =>
    ports.some(
      (one) =>
        one.port <= port && port <= (one.endPort ?? one.port) && [protocol, 'ANY'].includes(one.protocol),
    ) &&
    (rules?.http.some((rule) => matches(rule.method, method) && matches(rule.path, path)) ?? true);
  const has = (section, peers, own, peer) =>
    policies.some(
      ({ metadata, spec }) =>
        metadata.namespace === own[NAMESPACE] &&
        selects(spec.endpointSelector, own) &&
        spec[section]?.some(
          (rule) => rule[peers].some((one) => selects(one, peer)) && (rule.toPorts?.some(opens) ?? true),
        ),
    );
  return (
    has('egress', 'toEndpoints', caller, callee) &&
    has('ingress', 'fromEndpoints', callee, caller) &&
    !has('ingressDeny', 'fromEndpoints', callee, caller)
  );
}

function requests(paths) {
  const [orders, cart, intake] = [pods(SHOP, 'orders'), pods(SHOP, 'cart'), pods(DISPATCH, 'intake')].map(
    ({ matchLabels }) => matchLabels,
  );
  const calls = [
    [orders, intake],
    [cart, intake],
    [cart, orders],
  ];
  const sockets = [
    [80, 'TCP'],
    [81, 'TCP'],
    [80, 'UDP'],
  ];
  return calls.flatMap(([caller, callee]) =>
    sockets.flatMap(([port, protocol]) =>
      ['GET', 'POST'].flatMap((method) =>
        paths.map((path) => ({ caller, callee, port, protocol, method, path })),
      ),
    ),
  );
}

const SEGMENTS = ['/a', '/b', '/a.b', '/axb', '/'];
const PATHS = [
  ...SEGMENTS,
  ...['/a', '/b'].flatMap((first) => SEGMENTS.map((next) => first + next)),
  '/a/b/a',
  '/a/;',
];
const few = (item, maxLength = 3) => fc.array(item, { minLength: 1, maxLength });
const maybe = (item) => fc.option(item, { nil: undefined, freq: 3 });

test('importing what render printed gives the same access', () => {
  const path = fc
    .tuple(
      fc.array(fc.constantFrom('/a', '/b', '/a.b', '/{name}'), { maxLength: 2 }),
      fc.constantFrom('', '/', '/**'),
    )
    .map(([segments, ending]) => segments.join('') + ending || '/');
  const network = fc.oneof(
    fc.record({ http: maybe(few(fc.record({ method: fc.constantFrom('GET', 'post'), path }))) }),
    fc.constant({ protocol: 'UDP', http: undefined }),
  );
  const call = fc.constantFrom(
    {},
    { subject: 'alpha/shop/dev/cart', target: INTAKE },
    { subject: 'alpha/shop/dev/cart', target: ORDERS },
  );
  const grants = few(fc.tuple(call, network, few(fc.constantFrom(80, 81))), 4).map((all) =>
    all.map(([parties, rest, ports], index) => grant({ name: `grant-${index}`, ...parties, ...rest, ports })),
  );
  const sample = requests([...PATHS, '/a?x=/b', '/a/b?x']);

  fc.assert(
    fc.property(grants, (documents) => {
      const before = render(documents);
      const { policies, left } = importPolicies(before);
      expect(left).toEqual([]);
      expect(sample.filter((request) => allows(before, request) !== allows(policies, request))).toEqual([]);
    }),
    RUNS,
  );
});

test('an import allows no request that either half denies', () => {
  const pieces = [
    '/a',
    '/a',
    '/b',
    '/',
    '/?',
    '/a.b',
    '/.*',
    '.*',
    '/.+',
    '/.+?',
    '/[^/]+',
    '/[^/]*',
    '(/.*)?',
    '/(a|b)',
    '(/a)?',
    '|/b',
    '\\?.*',
    '(\\?.*)?',
    '$',
    '/[a-b]',
  ];
  const http = fc.record({
    method: fc.constantFrom('GET', 'GET|POST', 'P.*', undefined),
    path: few(fc.constantFrom(...pieces)).map((parts) => parts.join('')),
  });
  const toPorts = fc.oneof(
    few(http, 2).map((rules) => [{ ports: [{ port: '80', protocol: 'TCP' }], rules: { http: rules } }]),
    fc.constantFrom(
      undefined,
      [{ ports: [{ port: '80', endPort: 81, protocol: 'ANY' }] }],
      [{ ports: [{ port: '81', protocol: 'TCP' }] }],
    ),
  );
  const callers = fc.constantFrom(
    pods(SHOP),
    pods(SHOP, 'orders'),
    pods(SHOP, 'cart'),
    pods(SHOP, 'orders', { version: 'v2' }),
  );
  const own = fc.constantFrom({}, { matchLabels: { app: 'orders' } });
  const egresses = few(fc.tuple(toPorts, own), 2).map((all) =>
    all.map(([toPorts, endpointSelector]) => egress({ toPorts }, { endpointSelector })),
  );
  const ingresses = few(fc.record({ toPorts, fromEndpoints: few(callers, 2) })).map((all) =>
    all.map((rule) => ingress(rule)),
  );
  const denies = fc.array(
    callers.map((peer) =>
      ingress(
        {},
        {
          ingress: undefined,
          ingressDeny: [{ fromEndpoints: [peer], toPorts: [{ ports: [{ port: '81', protocol: 'ANY' }] }] }],
        },
      ),
    ),
    { maxLength: 1 },
  );
  // A route allows any query string by definition, so these have none.
  const sample = requests(PATHS);

  let carried = 0;
  fc.assert(
    fc.property(egresses, ingresses, denies, (...parts) => {
      const { policies } = importPolicies(parts.flat());
      const opened = sample.filter((request) => allows(policies, request));
      expect(opened.filter((request) => !allows(parts.flat(), request))).toEqual([]);
      if (opened.length > 0) carried += 1;
    }),
    RUNS,
  );
  expect(carried).toBeGreaterThan(RUNS.numRuns / 4);
});
