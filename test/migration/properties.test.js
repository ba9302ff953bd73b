import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { toPolicies } from '../../src/grant/policies.ts';
import { importFiles } from '../../src/commands/import/import.ts';
import { factsOf, readPlatform } from '../../src/repo/platform.ts';
import { evaluate } from '../../src/grant/evaluate.ts';
import { grant, INTAKE, ORDERS } from '../support/documents.js';
import { fileOf, workspaceOf } from '../support/workspace.js';
import { closed, DISPATCH, egress, ENVIRONMENTS, ingress, NAMESPACE, pods, SHOP } from './policies.js';

const RUNS = { seed: 20300301, numRuns: 200 };

const workspace = workspaceOf({ environments: ENVIRONMENTS });
const { platform, repository } = workspace;

function render(grants, known = platform) {
  return grants.flatMap((document) => {
    const verdict = evaluate(document, factsOf(known, 0));
    expect(verdict.outcome).toBe('accepted');
    return toPolicies(verdict.grant).map(({ policy }) => policy);
  });
}

function importPolicies(policies, options) {
  const plan = importFiles([fileOf(policies)], workspace, { ...options });
  expect(plan.policies.faults).toEqual([]);
  const grants = plan.drafts.map(({ entry }) => entry.document.value);
  return { left: plan.left, policies: render(grants, readPlatform(plan.catalog?.repository ?? repository)) };
}

const compiled = new Map();
function matches(pattern, text) {
  if (!pattern) return true;
  if (!compiled.has(pattern)) compiled.set(pattern, RE2JS.compile(pattern));
  return compiled.get(pattern).matches(text);
}

/** Cilium's verdict, written apart from the code under test. */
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
          (rule) => rule[peers]?.some((one) => selects(one, peer)) && (rule.toPorts?.some(opens) ?? true),
        ),
    );
  const passes = (section, peers, own, peer) =>
    has(section, peers, own, peer) ||
    !policies.some(
      ({ metadata, spec }) =>
        metadata.namespace === own[NAMESPACE] &&
        selects(spec.endpointSelector, own) &&
        (spec[section] ?? spec[`${section}Deny`]) &&
        spec.enableDefaultDeny?.[section] !== false,
    );
  return (
    passes('egress', 'toEndpoints', caller, callee) &&
    passes('ingress', 'fromEndpoints', callee, caller) &&
    !has('ingressDeny', 'fromEndpoints', callee, caller)
  );
}

const CLOSED = [SHOP, DISPATCH].map(closed);

function requests(paths) {
  const [orders, newOrders, cart, intake] = [
    pods(SHOP, 'orders'),
    pods(SHOP, 'orders', { version: 'v2' }),
    pods(SHOP, 'cart'),
    pods(DISPATCH, 'intake'),
  ].map(({ matchLabels }) => matchLabels);
  const calls = [
    [orders, intake],
    [newOrders, intake],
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
      const [was, is] = [before, policies].map((some) => [...some, ...CLOSED]);
      expect(sample.filter((request) => allows(was, request) !== allows(is, request))).toEqual([]);
    }),
    RUNS,
  );
});

test('an import allows nothing that was denied, alone or beside the old policies', () => {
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
    fc.property(egresses, ingresses, denies, fc.subarray(CLOSED), maybe(fc.constant({})), (...parts) => {
      const old = parts.slice(0, -1).flat();
      const { policies } = importPolicies(old, { catalog: parts.at(-1) });
      const denied = sample.filter((request) => !allows(old, request));
      const [alone, together] = [CLOSED, old].map((others) => [...others, ...policies]);
      expect(denied.filter((request) => allows(alone, request))).toEqual([]);
      expect(denied.filter((request) => allows(together, request))).toEqual([]);
      if (policies.length > 0) carried += 1;
    }),
    RUNS,
  );
  expect(carried).toBeGreaterThan(RUNS.numRuns / 4);
}, 180_000);
