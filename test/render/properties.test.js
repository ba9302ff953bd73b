import { CiliumNetworkPolicy } from '@kubernetes-models/cilium/cilium.io/v2';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/api/settings.ts';
import { toPolicies } from '../../src/grant/policies.ts';
import { parseFile } from '../../src/base/yaml/parse.ts';
import { toYaml } from '../../src/base/yaml/output.ts';
import { evaluate } from '../../src/grant/evaluate.ts';
import { standaloneFacts } from '../../src/grant/facts.ts';
import { grant } from '../support/documents.js';

const SEEDED = { seed: 20270101, numRuns: 500 };
const facts = standaloneFacts(DEFAULT_SETTINGS, Date.parse('2027-01-01'));

const label = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, { size: 'medium' });
const service = fc.tuple(label, label, label, label).map((parts) => parts.join('/'));
const method = fc.constantFrom('GET', 'HEAD', 'POST');
const LITERALS = ['a', 'ab', 'v1.0', 'x:y', '.z', '~@,='];
const route = fc.record({
  method,
  segments: fc.array(fc.constantFrom(...LITERALS, '{id}'), { maxLength: 3 }),
  ending: fc.constantFrom('', '/', '/**'),
});
const request = fc.record({
  method,
  segments: fc.array(fc.constantFrom(...LITERALS, 'v1x0', 'A', 'a;b', ''), { minLength: 1, maxLength: 4 }),
  query: fc.constantFrom('', '?', '?dry=1', '?next=/a/ab;c'),
});

const pathOf = ({ segments, ending }) => segments.map((segment) => `/${segment}`).join('') + ending || '/';

/** What the docs say that a route means, with no regex. */
function covers(granted, asked) {
  const isSubtree = granted.ending === '/**';
  const wanted = isSubtree ? granted.segments : pathOf(granted).split('/').slice(1);
  const rest = asked.segments.slice(wanted.length);
  const fits = (segment, given) =>
    segment === '{id}' ? Boolean(given) && !given.includes(';') : segment === given;
  return (
    granted.method === asked.method &&
    wanted.every((segment, index) => fits(segment, asked.segments[index])) &&
    (isSubtree ? !rest.join('').includes(';') : rest.length === 0)
  );
}

test('an accepted grant gives a valid pair that allows exactly the granted requests', () => {
  const seen = { true: 0, false: 0 };
  const grants = fc.record({
    name: label,
    parties: fc.uniqueArray(service, { minLength: 2, maxLength: 2 }),
    ports: fc.uniqueArray(fc.integer({ min: 1, max: 65535 }), { minLength: 1, maxLength: 40 }),
    routes: fc.array(route, { minLength: 1, maxLength: 4 }),
  });
  const property = fc.property(
    grants,
    fc.array(request, { minLength: 30, maxLength: 30 }),
    (given, requests) => {
      const { name, parties, ports, routes } = given;
      const http = routes.map((each) => ({ method: each.method.toLowerCase(), path: pathOf(each) }));
      const verdict = evaluate(grant({ name, subject: parties[0], target: parties[1], ports, http }), facts);
      expect(verdict.outcome).toBe('accepted');

      const [egress, ingress] = toPolicies(verdict.grant).map(({ policy }) => policy);
      const selectorOf = ({ metadata, spec }) => [
        {
          matchLabels: {
            'k8s:io.kubernetes.pod.namespace': metadata.namespace,
            ...spec.endpointSelector.matchLabels,
          },
        },
      ];
      const portList = ports.map((port) => ({ port: `${port}`, protocol: 'TCP' }));
      expect(egress.spec.egress).toEqual([
        { toEndpoints: selectorOf(ingress), toPorts: [{ ports: portList }] },
      ]);
      expect(ingress.spec.ingress).toMatchObject([
        { fromEndpoints: selectorOf(egress), toPorts: [{ ports: portList }] },
      ]);
      for (const policy of [egress, ingress]) {
        new CiliumNetworkPolicy(policy).validate();
        for (const value of [policy.metadata.namespace, ...Object.values(policy.metadata.labels)]) {
          expect(value).toMatch(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/);
        }
      }

      const rules = ingress.spec.ingress[0].toPorts[0].rules.http.map((rule) =>
        [rule.method, rule.path].map((regex) => RE2JS.compile(regex)),
      );
      for (const asked of requests) {
        const target = `/${asked.segments.join('/')}${asked.query}`;
        const isAllowed = rules.some(
          ([methods, paths]) => methods.matches(asked.method) && paths.matches(target),
        );
        expect(isAllowed, `${asked.method} ${target}`).toBe(routes.some((granted) => covers(granted, asked)));
        seen[isAllowed] += 1;
      }
    },
  );
  fc.assert(property, SEEDED);
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(500);
});

function pathsIn(value) {
  if (typeof value !== 'object') return [[]];
  return [
    [],
    ...Object.entries(value).flatMap(([key, child]) => pathsIn(child).map((path) => [key, ...path])),
  ];
}

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement;
  return Object.assign(structuredClone(value), { [key]: replaced(value[key], rest, replacement) });
}

test('no input makes evaluate throw, and a refusal always says why', () => {
  const whole = grant({
    expiresAt: '2099-01-01',
    protocol: 'TCP',
    authentication: { mode: 'required' },
    reason: 'why',
  });
  const anything = fc.oneof(fc.anything({ withNullPrototype: true, withUnicodeString: true }), fc.webPath());
  const property = fc.property(fc.constantFrom(...pathsIn(whole)), anything, (path, value) => {
    const verdict = evaluate(replaced(whole, path, value), facts);
    if (verdict.outcome !== 'accepted') expect(verdict.findings[0].message).not.toBe('');
  });
  fc.assert(property, { ...SEEDED, numRuns: 5000 });
});

test('any text that we print as YAML reads back as the same text', () => {
  const likeOtherTypes = fc.stringMatching(/^([-+._01789xobe:]{1,5}|y|n|no|on|off|null|~|<<)$/);
  const property = fc.property(fc.oneof(likeOtherTypes, fc.string({ unit: 'binary' })), (text) => {
    const { documents } = parseFile('file', Buffer.from(toYaml({ text })));
    expect(documents[0]?.value).toEqual({ text });
  });
  fc.assert(property, { ...SEEDED, numRuns: 5000 });
});
