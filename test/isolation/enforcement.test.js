// A grant's effect rests on the policies around it, and every command must see the same one.
import { describe, expect, test } from 'vitest';
import { baseline, closed, DISPATCH, policy, SHOP, tcp } from '../migration/policies.js';
import { servicegrant } from '../support/command.js';
import { entry, grant, INTAKE, layOut, ORDERS, settings } from '../support/documents.js';
import { writeRepository } from '../support/files.js';
import { logOf, packet, pod, WORLD } from '../support/hubble.js';

const PEER = 'security/outside/dev/peer';
const CATALOG = [
  entry(SHOP, 'alpha/shop/dev', { services: { orders: {} } }),
  entry(DISPATCH, 'bravo/dispatch/dev', { services: { intake: {} } }),
];
const whole = (fields) => grant({ http: undefined, ...fields });
const admitting = (rule) => policy(DISPATCH, { endpointSelector: {}, ingress: [rule] });
const leaving = (rule) => policy(SHOP, { endpointSelector: {}, egress: [rule] });
const closedByTier = policy(DISPATCH, { endpointSelector: { matchLabels: { tier: 'back' } }, ingress: [{}] });
const open = (namespace) =>
  policy(namespace, { endpointSelector: {}, ingress: [{}], enableDefaultDeny: { ingress: false } });

function repository(documents, policies, { isolation = 'Baseline', files } = {}) {
  const own = settings({ catalog: true, policies: ['policies'], isolation });
  return writeRepository({ ...layOut(own, ...CATALOG, ...documents), 'policies/p.yaml': policies, ...files });
}

const json = async (...args) => JSON.parse((await servicegrant([...args, '--format', 'json'])).stdout);
const enforcedIn = async (root) => (await json('list', root)).grants[0].enforced;

describe('a revocation', () => {
  test.for([
    ['closed', [closed(DISPATCH), closed(SHOP)], undefined],
    ['open', [open(DISPATCH), open(SHOP)], 'still passes, since the callee has no default deny'],
    [
      'open, and a caller not given',
      [open(DISPATCH)],
      'may still pass, since the callee has no default deny',
    ],
    ['open, and a closed caller', [open(DISPATCH), closed(SHOP)], undefined],
    ['not given', [open(SHOP)], undefined],
    [
      'not given, and a rule of the caller',
      [leaving({ toEntities: ['cluster'] })],
      'may still be allowed by',
    ],
    ['closed by a label that it may lack', [closedByTier, open(SHOP)], 'may still pass (depending on'],
    ['open by a rule', [admitting({ fromEntities: ['all'] }), open(SHOP)], 'is still allowed by the rule at'],
  ])('with a callee that is %s ends the same in revoke and in diff', async ([, policies, left]) => {
    const [base, head] = [repository([whole()], policies), repository([whole()], policies)];
    const { stderr } = await servicegrant(['revoke', 'orders-to-intake', '--root', head]);
    const { lost } = await json('diff', base, head);
    const { stdout } = await servicegrant(['diff', base, head, '--format', 'markdown']);
    expect(lost.map(({ stillPasses }) => stillPasses)).toEqual([left && expect.stringContaining(left)]);
    expect(stderr.includes('The access ends')).toBe(!left);
    for (const text of [stderr, stdout]) expect(/ still /.test(text)).toBe(left !== undefined);
  });
});

test("the file of a rule that still allows a call stays text in diff's Markdown", async () => {
  const files = { 'policies/<b>[a](b).yaml': admitting({ fromEntities: ['all'] }) };
  const sides = [[whole()], []].map((grants) => repository(grants, [open(SHOP)], { files }));
  const { stdout } = await servicegrant(['diff', ...sides, '--format', 'markdown']);
  expect(stdout).toMatch(/`but it is still allowed by [^`]*<b>\[a\]\(b\)\.yaml:\d+`/);
});

describe('the revocation of a route', () => {
  const health = grant({ name: 'health', http: [{ method: 'GET', path: '/health' }] });
  const filtering = (rule) =>
    admitting({ fromEntities: ['all'], toPorts: [{ ...tcp(8080)[0], rules: { http: [rule] } }] });

  test.for([
    ['another grant, and an open callee', [health], open(DISPATCH), true],
    ['another grant, and a rule for all', [health], admitting({ fromEntities: ['all'] }), true],
    ['another grant, and a closed callee', [health], closed(DISPATCH), false],
    ['a rule for another route', [], filtering({ method: 'GET', path: '/health' }), false],
    ['a rule for another method', [], filtering({ method: 'GET' }), false],
    ['a rule for the same method', [], filtering({ method: 'P.*' }), true],
    ['a rule for another path', [], filtering({ path: '/health' }), false],
    ['a rule for the same path', [], filtering({ path: '/shipments' }), true],
    ['a rule for a pattern of paths', [], filtering({ path: '/ship[a-z]+' }), true],
    ['a rule for another path, with a header', [], filtering({ path: '/health', headers: ['X: y'] }), false],
    ['a rule for another subtree', [], filtering({ path: '/public/.*' }), false],
    ['a rule for what is below it', [], filtering({ path: '/shipments/.*' }), false],
    ['a rule with an optional letter', [], filtering({ path: '/shipx?ments.*' }), true],
    ['a rule with an alternative', [], filtering({ path: '/public/.*|/s.*' }), true],
    ['a rule for the same route', [], filtering({ method: 'POST', path: '/shipments' }), true],
  ])('beside %s ends as can-i says', async ([, others, own, passes]) => {
    const [base, head] = [0, 1].map(() => repository([grant(), ...others], [own, open(SHOP)]));
    const { stderr } = await servicegrant(['revoke', 'orders-to-intake', '--root', head]);
    const asked = await servicegrant(['can-i', ORDERS, INTAKE, 'POST', '/shipments', '--root', head]);
    const { lost } = await json('diff', base, head);
    expect(asked.stdout.startsWith('yes')).toBe(passes);
    expect(stderr.includes('The access ends')).toBe(!passes);
    expect(lost.map(({ stillPasses }) => stillPasses !== undefined)).toEqual([passes]);
  });

  test.for([
    ['POST', 'yes', 'still passes'],
    ['GET', 'unknown', 'may still pass'],
  ])(
    'beside a rule for %s with no default deny, which an old Cilium enforces',
    async ([method, answer, state]) => {
      const own = filtering({ method });
      own.spec.enableDefaultDeny = { ingress: false };
      const [base, head] = [[grant()], []].map((grants) => repository(grants, [own, open(SHOP)]));
      const asked = await servicegrant([
        'can-i',
        ORDERS,
        INTAKE,
        'POST',
        '/shipments',
        '--port',
        '8080',
        '--root',
        head,
      ]);
      expect(asked.stdout).toMatch(new RegExp(`^${answer}`));
      expect((await json('diff', base, head)).lost[0].stillPasses).toContain(state);
    },
  );

  test.for([
    [{ path: '/shipments' }, 'is still allowed'],
    [{ method: 'POST' }, 'is still allowed'],
    [{ path: '/ship[0-9]+' }, 'may still be allowed'],
    [{ path: '/shipments', headers: ['X: y'] }, 'may still be allowed'],
  ])('beside the rule %j, it %s', async ([rule, state]) => {
    const sides = [[grant()], []].map((grants) => repository(grants, [filtering(rule), open(SHOP)]));
    expect((await json('diff', ...sides)).lost[0].stillPasses).toContain(state);
  });

  test.for([
    [
      { method: 'GET', path: '/health' },
      { method: 'POST', path: '/shipments' },
    ],
    [{ method: 'GET' }, { method: 'POST', path: '/shipments' }],
    [{ method: 'POST', path: '/shipments' }, { method: 'GET' }],
  ])('ends where the caller allows %j and the callee %j', async ([sent, admitted]) => {
    const toPorts = [{ ...tcp(8080)[0], rules: { http: [sent] } }];
    const policies = [filtering(admitted), leaving({ toEntities: ['all'], toPorts })];
    const { stderr } = await servicegrant([
      'revoke',
      'orders-to-intake',
      '--root',
      repository([whole()], policies),
    ]);
    expect(stderr).toContain('The access ends');
  });

  test.for([
    [open(DISPATCH), 'no default deny'],
    [closed(DISPATCH), undefined],
    [closedByTier, 'may still pass'],
    [filtering({ method: 'POST', path: '/shipments' }), undefined],
    [filtering({ method: 'GET', path: '/health' }), 'p.yaml'],
  ])('diff says whether a port that is narrowed to it stays open (%#)', async ([own, left]) => {
    const sides = [whole(), grant()].map((each) => repository([each], [own, open(SHOP)]));
    const { lost } = await json('diff', ...sides);
    expect(lost.map(({ stillPasses }) => stillPasses)).toEqual([left && expect.stringContaining(left)]);
  });
});

describe('not enforced', () => {
  const toAll = [admitting({ fromEntities: ['all'], toPorts: tcp(8080) })];

  test.for(['Grant', 'Baseline'])(
    'is said of a port that is open to all, with isolation: %s',
    async (isolation) => {
      expect(await enforcedIn(repository([whole()], toAll, { isolation }))).toBe(false);
      expect(await enforcedIn(repository([whole()], [closed(DISPATCH)], { isolation }))).toBe(true);
    },
  );

  test('is said by can-i of the one port that is open to all', async () => {
    const root = repository([whole({ ports: [8080, 9090] })], toAll);
    for (const port of ['8080', '9090']) {
      const { stdout } = await servicegrant(['can-i', ORDERS, INTAKE, '--port', port, '--root', root]);
      expect(stdout.includes('not enforced')).toBe(port === '8080');
    }
    expect((await servicegrant(['can-i', ORDERS, INTAKE, '--root', root])).stdout).toContain(
      'not enforced on port 8080,',
    );
  });

  test.for([
    [{ entity: 'nodes' }, { fromEntities: ['cluster'] }, false],
    [{ entity: 'nodes' }, { fromEntities: ['host'] }, true],
    [{ entity: 'ingress' }, { fromEntities: ['ingress'] }, false],
    [{ entity: 'ingress' }, { fromEndpoints: [{}] }, true],
    [{ hosts: ['api.example.com'] }, { toFQDNs: [{ matchPattern: '*' }] }, false],
    [{ hosts: ['api.example.com'] }, { toFQDNs: [{ matchPattern: '*.example.com' }] }, true],
  ])('a grant with %j beside %j has enforced: %s', async ([peer, rule, enforced]) => {
    const outside = entry('outside', 'security/outside/dev', { services: { peer } });
    const [fields, policies] = peer.hosts
      ? [{ target: PEER }, [baseline(SHOP), leaving(rule)]]
      : [{ subject: PEER }, [admitting(rule)]];
    expect(await enforcedIn(repository([outside, whole(fields)], policies))).toBe(enforced);
  });
});

describe('flows', () => {
  async function flows(policies, caller = pod(SHOP, 'orders')) {
    const log = logOf(
      packet(caller, pod(DISPATCH, 'intake'), 8080),
      packet(pod(SHOP, 'a'), pod(SHOP, 'b'), 80),
    );
    const root = repository([whole()], policies, { files: { log } });
    const args = ['flows', `${root}/log`, '--root', root];
    return { ...(await json(...args)), text: (await servicegrant(args)).stdout };
  }

  test('does not call a granted call allowed where a deny rule stops it', async () => {
    expect((await flows([closed(DISPATCH)])).calls).toMatchObject([{ allowed: true, why: [] }]);
    const deny = policy(DISPATCH, { endpointSelector: {}, ingressDeny: [{ toPorts: tcp(8080) }] });
    const { calls, text } = await flows([deny]);
    expect(calls).toMatchObject([{ grant: 'orders-to-intake', allowed: false, why: [{ kind: 'cause' }] }]);
    expect(text).toMatch(/Would break.*other policies stop it.*stop some of the granted calls/s);
  });

  test.for([
    ['no default deny', open(SHOP), true],
    ['a default deny with no DNS rule', closed(SHOP), false],
  ])('takes a call to a granted host under %s as can-i does', async ([, own, allowed]) => {
    const outside = entry('outside', 'security/outside/dev', {
      services: { peer: { hosts: ['api.example.com'] } },
    });
    const log = logOf(packet(pod(SHOP, 'orders'), WORLD, 8080, { destination_names: ['api.example.com'] }));
    const root = repository([outside, whole({ target: PEER })], [own], { files: { log } });
    expect((await json('flows', `${root}/log`, '--root', root)).calls).toMatchObject([{ allowed }]);
    expect((await servicegrant(['can-i', ORDERS, PEER, '--root', root])).status).toBe(allowed ? 0 : 1);
    const { stdout } = await servicegrant(['report', root, '--flows', `${root}/log`]);
    expect(stdout.includes('"caveat":"The other policies stop it"')).toBe(!allowed);
  });

  test("does not call a namesake in another cluster allowed, which is up to Cilium's version", async () => {
    const namesake = pod(SHOP, { app: 'orders', 'io.cilium.k8s.policy.cluster': 'east' });
    expect(await flows([closed(DISPATCH)], namesake)).toMatchObject({
      unused: [],
      outside: [{ allowed: false }],
    });
  });
});
