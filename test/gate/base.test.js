import { describe, test } from 'vitest';
import { ceiling, grant, INTAKE, layOut, settings } from '../support/documents.js';
import { yamlOf } from '../support/files.js';
import { check, dispatch, shop } from './check.js';

const FILE = 'grants/bravo/orders-to-intake.yaml';
const CONSUMER = 'environments/alpha/shop/dev.yaml';
const undeclared = shop({ dependencies: [] });
const onlyPort9090 = ceiling({ allowedPorts: [9090] });
const noTiers = settings({ environments: { regulatedTiers: [] } });

async function errorsOf(base, head) {
  const { status, summary } = await check(head, { base });
  return { status, errors: [...new Set(summary.filter((line) => line.startsWith('error')))] };
}

describe.concurrent('a change cannot approve itself', () => {
  const regulated = [undeclared, dispatch({ tier: 'pci' })];

  test.for([
    ['loosening a ceiling', [onlyPort9090], [ceiling({ allowedPorts: [8080] })], 'PortDenied'],
    ['deleting a ceiling', [onlyPort9090], [], 'PortDenied'],
    ['adding a ceiling that forbids it', [], [onlyPort9090], 'PortDenied'],
    ['lowering a tier', regulated, [undeclared, dispatch()], 'RegulatedTier'],
    ['raising a tier', [undeclared, dispatch()], regulated, 'RegulatedTier'],
    ['editing the regulated tiers', [...regulated, settings()], [...regulated, noTiers], 'RegulatedTier'],
    ['adding the first settings', regulated, [...regulated, noTiers], 'RegulatedTier'],
    ['deleting every environment', [undeclared, dispatch()], [], 'EnvironmentNotFound'],
    [
      'dropping requireDependency',
      [undeclared, dispatch(), settings({ environments: { requireDependency: true } })],
      [undeclared, dispatch()],
      'DependencyNotDeclared',
    ],
  ])('by %s beside a new grant', async ([, before, after, reason], { expect }) => {
    expect(await errorsOf(layOut(...before), layOut(...after, grant()))).toEqual({
      status: 1,
      errors: [`error ${reason} ${FILE}`],
    });
  });

  test("by deleting a ceiling while it repairs the base's settings", async ({ expect }) => {
    const inOwnGroup = (document) => ({ ...document, apiVersion: 'other.example.com/v1beta1' });
    const base = { ...layOut(inOwnGroup(onlyPort9090)), 'servicegrant.yaml': 'kind: [' };
    const head = layOut(settings({ apiGroup: 'other.example.com' }), inOwnGroup(grant()));
    expect((await errorsOf(base, head)).errors).toEqual([`error PortDenied ${FILE}`]);
  });

  test("by moving to another API group, in which the base's ceilings would not count", async ({ expect }) => {
    const moved = { ...grant(), apiVersion: 'other.example.com/v1beta1' };
    const head = layOut(settings({ apiGroup: 'other.example.com' }), moved);
    expect((await errorsOf(layOut(onlyPort9090), head)).errors).toEqual([`error PortDenied ${FILE}`]);
  });
});

describe.concurrent('what a change adds, moves or edits can fail it', () => {
  const over = layOut(onlyPort9090, grant());

  test.for([
    [
      'another port on a grant already over a ceiling',
      layOut(onlyPort9090, grant({ ports: [8080, 9090] })),
      `PortDenied ${FILE}`,
    ],
    [
      'a move',
      { ...layOut(onlyPort9090), 'grants/bravo/moved.yaml': grant() },
      'PortDenied grants/bravo/moved.yaml',
    ],
    ['a broken file', { ...over, 'grants/bravo/new.yaml': 'spec: [' }, 'Unreadable grants/bravo/new.yaml'],
    [
      'broken settings',
      { ...over, 'servicegrant.yaml': settings({ typo: 1 }) },
      'InvalidSpec servicegrant.yaml',
    ],
    [
      'a broken ceiling',
      { ...over, 'ceilings/new.yaml': ceiling({ typo: 1 }) },
      'InvalidSpec ceilings/new.yaml',
    ],
  ])('%s', async ([, head, error], { expect }) => {
    expect(await errorsOf(over, head)).toEqual({ status: 1, errors: [`error ${error}`] });
  });

  test('a pasted copy in the same file', async ({ expect }) => {
    expect((await errorsOf(layOut(grant()), { [FILE]: [grant(), grant()] })).errors).toEqual([
      `error DuplicateName ${FILE}`,
    ]);
  });

  test('a new dependency, and not an old one beside it', async ({ expect }) => {
    const head = layOut(shop({ dependencies: ['bravo/dispatch/dev/tracking', INTAKE] }), dispatch());
    expect((await check(head, { base: layOut(shop(), dispatch()) })).findings).toMatchObject([
      { reason: 'NotGranted', severity: 'error', path: 'spec.dependencies[0]' },
      { reason: 'NotGranted', severity: 'warning', path: 'spec.dependencies[1]' },
    ]);
  });

  test('a new grant, while a ceiling cannot be read', async ({ expect }) => {
    const base = { 'ceilings/broken.yaml': 'spec: [' };
    expect((await errorsOf(base, { ...base, ...layOut(grant()) })).errors).toEqual([
      'error Unreadable ceilings/broken.yaml',
    ]);
  });
});

describe.concurrent('nothing else can, even under --strict', () => {
  const platform = layOut(shop(), dispatch());
  const granted = { ...platform, ...layOut(grant()) };
  const expired = { ...platform, ...layOut(grant({ expiresAt: '2026-12-31' })) };
  const broken = { 'ceilings/broken.yaml': 'spec: [', 'grants/alpha/broken.yaml': 'spec: [' };
  const overCeiling = layOut(onlyPort9090, grant());

  test.for([
    [
      'revoking a grant that a consumer depends on',
      granted,
      platform,
      [`NotGranted ${CONSUMER}`, `Opens ${FILE}`],
    ],
    [
      'a ceiling that revokes a grant',
      granted,
      { ...granted, ...layOut(onlyPort9090) },
      ['Withdraws ceilings/limits.yaml', `NotGranted ${CONSUMER}`, `Opens ${FILE}`, `PortDenied ${FILE}`],
    ],
    [
      'a tier that revokes a grant',
      granted,
      { ...granted, ...layOut(dispatch({ tier: 'pci' })) },
      [
        'Withdraws environments/bravo/dispatch/dev.yaml',
        `NotGranted ${CONSUMER}`,
        `RegulatedTier ${FILE}`,
        `Opens ${FILE}`,
      ],
    ],
    ['a grant that expired last night', expired, expired, [`NotGranted ${CONSUMER}`, `Expired ${FILE}`]],
    [
      "revoking beside others' broken files",
      { ...broken, ...layOut(grant()) },
      broken,
      Object.keys(broken).map((file) => `Unreadable ${file}`),
    ],
    [
      'a comment on a refused grant',
      overCeiling,
      { ...overCeiling, [FILE]: `# why\n${yamlOf(grant())}` },
      [`PortDenied ${FILE}`],
    ],
    [
      'revoking one grant of a file',
      { ...overCeiling, [FILE]: [grant({ name: 'other' }), grant()] },
      overCeiling,
      [`PortDenied ${FILE}`],
    ],
    [
      'repairing the settings',
      { ...granted, 'servicegrant.yaml': 'kind: [' },
      { ...granted, ...layOut(settings()) },
      [],
    ],
  ])('%s', async ([, base, head, warnings], { expect }) => {
    expect(await check(head, { base, args: ['--strict'] })).toMatchObject({
      status: 0,
      summary: warnings.map((warning) => `warning ${warning}`),
    });
  });
});
