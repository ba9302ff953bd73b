import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ENVIRONMENTS, GRANTS } from '../support/cluster-objects.js';
import { API_VERSION, entry, environment, grant, INTAKE, service } from '../support/documents.js';
import { lackingKyverno, startKyverno } from '../support/kyverno.js';
import { eventually } from '../support/processes.js';

const ENTRIES = `/apis/${API_VERSION}/servicenamespaces`;
const REPORTS = '/apis/wgpolicyk8s.io/v1alpha2/clusterpolicyreports';
const TRACKING = 'bravo/dispatch/dev/tracking';
const BILLING = 'charlie/billing/dev/invoices';
const PLATFORM = { catalog: true, environments: {} };
const ENFORCING = { ...PLATFORM, install: { dependencyAdmission: 'Enforce' } };
const LENIENT = { ...PLATFORM, install: { ceilingAdmission: 'Warn' } };
const missing = lackingKyverno();

// One Kyverno serves all of these, in order.
describe.skipIf(missing)(`behind Kyverno's webhook${missing ? ` (${missing})` : ''}`, () => {
  let cluster;

  /** `admitted`, or the API server's message. */
  async function attempt(method, path, body) {
    const { code, body: answer } = await cluster.api(method, `${path}?dryRun=All`, { body });
    return code < 300 ? 'admitted' : answer.message;
  }
  const consumer = `${ENVIRONMENTS}/alpha-shop-dev`;
  const depending = (...targets) => ({ spec: { dependencies: targets.map(service) } });
  const regulated = grant({ name: 'to-vault', target: 'delta/cards/prod/vault' });

  beforeAll(async () => {
    cluster = await startKyverno();
    const vault = entry('vault', 'delta/cards/prod', { tier: 'PCI', services: { vault: {} } });
    await cluster.must('POST', ENTRIES, { body: vault });
    await cluster.must('POST', GRANTS, { body: grant() });
    await cluster.must('POST', ENVIRONMENTS, { body: environment('alpha/shop/dev') });
  }, 240_000);
  afterAll(() => cluster?.stop());

  describe('in Audit, and with ceilingAdmission: Warn', () => {
    const resultOf = async (name) => {
      const { items } = await cluster.must('GET', REPORTS);
      const [result] = items.find(({ scope }) => scope?.name === name)?.results ?? [];
      return `${result?.result}: ${result?.message}`;
    };
    const until = (name, text) =>
      eventually(async () => expect(await resultOf(name)).toContain(text), {
        timeout: 90_000,
        interval: 500,
      });

    test('a regulated party gets a warning, and is admitted', async () => {
      await cluster.configure(LENIENT);
      await eventually(async () =>
        expect(await cluster.api('POST', `${GRANTS}?dryRun=All`, { body: regulated })).toMatchObject({
          code: 201,
          warnings: expect.stringContaining('RegulatedTier: delta/cards/prod'),
        }),
      );
    });

    test('a report fails for as long as an ungranted dependency is declared', async () => {
      const reports = await cluster.startReports();
      const names = ['touched', 'extended', 'emptied'];
      const path = (team) => `${ENVIRONMENTS}/${team}-shop-dev`;
      await cluster.must('POST', GRANTS, {
        body: grant({ name: 'extended', subject: 'extended/shop/dev/orders' }),
      });
      for (const team of names) {
        const body = environment(`${team}/shop/dev`, { dependencies: [TRACKING] });
        await cluster.must('POST', ENVIRONMENTS, { body });
      }
      for (const team of names) await until(`${team}-shop-dev`, `fail: NotGranted: ${TRACKING}`);

      const bookkeeping = {
        metadata: { labels: { seen: 'yes' } },
        spec: { crossplane: { resourceRefs: [] } },
      };
      await cluster.must('PATCH', path('touched'), { body: bookkeeping });
      await cluster.must('PATCH', path('extended'), { body: depending(TRACKING, INTAKE) });
      await cluster.must('PATCH', path('emptied'), { body: depending() });
      await until('emptied-shop-dev', 'pass');
      await eventually(async () =>
        expect(
          (await cluster.must('GET', '/apis/reports.kyverno.io/v1/clusterephemeralreports')).items,
        ).toEqual([]),
      );
      for (const team of ['touched', 'extended'])
        expect(await resultOf(`${team}-shop-dev`)).toContain(`fail: NotGranted: ${TRACKING}`);
      await reports.stop();
    });

    test('with Kyverno down, nothing is refused', async () => {
      await cluster.killAdmission();
      expect(await attempt('PATCH', consumer, depending(BILLING))).toBe('admitted');
      expect(await attempt('PATCH', consumer, { metadata: { finalizers: ['example.com/x'] } })).toBe(
        'admitted',
      );
      expect(await attempt('DELETE', consumer)).toBe('admitted');
      expect(await attempt('POST', GRANTS, regulated)).toBe('admitted');
    });
  });

  describe('enforcing', () => {
    beforeAll(async () => {
      await cluster.startAdmission();
      await cluster.configure(ENFORCING);
    });

    test('a regulated catalog entry refuses a grant', async () => {
      await eventually(async () =>
        expect(await attempt('POST', GRANTS, regulated)).toContain('RegulatedTier: '),
      );
      expect(await attempt('POST', GRANTS, grant({ name: 'another' }))).toBe('admitted');
    });

    test('only a dependency that is added needs a grant', async () => {
      await eventually(async () =>
        expect(await attempt('PATCH', consumer, depending(BILLING))).toContain(`NotGranted: ${BILLING}`),
      );
      expect(await attempt('PATCH', consumer, depending(INTAKE))).toBe('admitted');
      expect(await attempt('PATCH', `${ENVIRONMENTS}/extended-shop-dev`, depending(INTAKE, TRACKING))).toBe(
        'admitted',
      );
      expect(
        await attempt('PATCH', `${ENVIRONMENTS}/extended-shop-dev`, { spec: { stage: 'prod' } }),
      ).toContain('NotGranted');
      expect(
        await attempt('POST', ENVIRONMENTS, environment('new/shop/dev', { dependencies: [INTAKE] })),
      ).toContain('NotGranted');
    });

    test('a malformed dependency is named', async () => {
      const dependencies = [service(INTAKE), { ...service(INTAKE), stage: undefined }];
      expect(await attempt('PATCH', consumer, { spec: { dependencies } })).toContain(
        'InvalidSpec: spec.dependencies[1].stage is missing',
      );
    });

    test('with Kyverno down, only new access waits', async () => {
      await cluster.killAdmission();
      const extended = `${ENVIRONMENTS}/extended-shop-dev`;
      expect(await attempt('PATCH', consumer, depending(INTAKE))).toContain('failed calling webhook');
      expect(await attempt('POST', GRANTS, grant({ name: 'another' }))).toContain('failed calling webhook');
      for (const [method, path, body] of [
        ['PATCH', extended, { metadata: { labels: { seen: 'yes' } }, spec: { tier: 'elevated' } }],
        ['PATCH', extended, depending(INTAKE)],
        ['PATCH', extended, { spec: { dependencies: null } }],
        ['DELETE', extended],
        ['POST', ENVIRONMENTS, environment('new/shop/dev')],
        ['PATCH', `${GRANTS}/extended`, { metadata: { finalizers: [] } }],
        ['DELETE', `${GRANTS}/extended`],
      ])
        expect(await attempt(method, path, body), `${method} ${JSON.stringify(body)}`).toBe('admitted');
    });
  });
});
