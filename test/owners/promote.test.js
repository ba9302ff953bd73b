import { describe, expect, test } from 'vitest';
import { approval, ceiling, entry, grant, layOut, settings } from '../support/documents.js';
import { temporaryDirectory, yamlOf } from '../support/files.js';
import {
  DISPATCH,
  GRANT,
  kustomization,
  moving,
  open,
  platform,
  regulated,
  shipping,
  shop,
  timed,
} from './repository.js';

const inProd = [shop({}, 'alpha/shop/prod'), shipping({}, 'bravo/dispatch/prod')];
const TEXT = `# For shipments\n${yamlOf(timed())}`;

/** The source must never change. */
async function promote(there, words = '', here = platform()) {
  const destination = open(there);
  const before = destination.files();
  const args = ['promote', 'orders-to-intake', '--out', destination.cwd, ...words.split(' ').filter(Boolean)];
  const { isUnchanged, ...result } = await open({ ...here, [GRANT]: TEXT }).attempt(...args);
  expect(isUnchanged).toBe(true);
  const written = Object.entries(destination.files()).filter(([path, text]) => before[path] !== text);
  return { ...result, destination, written: Object.fromEntries(written) };
}

describe('promote --out', () => {
  test.for([
    ['keeps the name, the stage and the comments', platform(), '', { [GRANT]: TEXT }],
    [
      'takes a stage that only the destination has',
      platform(...inProd),
      '--stage prod',
      {
        'grants/bravo/orders-to-intake-prod.yaml': TEXT.replaceAll(': dev', ': prod').replace(
          'to-intake',
          'to-intake-prod',
        ),
      },
    ],
    [
      'takes a name',
      platform(),
      '--name copy',
      { 'grants/bravo/copy.yaml': TEXT.replace('orders-to-intake', 'copy') },
    ],
    [
      "uses the destination's API group",
      layOut(settings({ apiGroup: 'example.org' })),
      '',
      { [GRANT]: TEXT.replace('platform.refplat.org', 'example.org') },
    ],
    ["uses the destination's approval", platform(regulated(approval())), '', { [GRANT]: TEXT }],
    ['writes nothing in a dry run', platform(), '--dry-run', {}],
    ['leaves a copy that is there', platform(timed()), '', {}],
  ])('%s', async ([, there, words, files]) => {
    const { status, stderr, written } = await promote(there, words);
    expect([status, written], stderr).toEqual([0, files]);
  });

  test("is not bound by the source's ceilings", async () => {
    const here = platform(ceiling({ appliesTo: { stages: ['prod'] }, allowedPorts: [1] }));
    const { status, destination } = await promote(platform(...inProd), '--stage prod --expires 30d', here);
    expect(status).toBe(0);
    expect(await destination.json('list')).toMatchObject({ grants: [{ expiresAt: '2027-01-31T00:00:00Z' }] });
  });

  test("names the destination's kustomization, which must list the copy", async () => {
    const { stderr, destination } = await promote({
      ...platform(),
      'grants/kustomization.yaml': kustomization(),
    });
    expect(stderr).toContain(`${destination.cwd}/grants/kustomization.yaml`);
  });

  test.for([
    ['PortDenied', [ceiling({ allowedPorts: [443] })]],
    ['LifetimeExceeded', [ceiling({ maxLifetimeDays: 30 })]],
    ['NotApproved', [ceiling({ requireApproval: true })]],
    ['RegulatedTier', [regulated()]],
    ['EnvironmentNotFound', inProd],
    ['UnknownService', [shipping({ services: { tracking: {} } })]],
    ['NamespaceConflict', [entry('twin', DISPATCH)]],
    ['FormerOwner', [moving()]],
    ['another grant', [grant({ ports: [1] })]],
  ])('is refused by the destination, whatever the source approves: %s', async ([says, documents]) => {
    const { status, stderr, written } = await promote(
      platform(...documents),
      '',
      platform(regulated(approval())),
    );
    expect([status, written, stderr]).toEqual([1, {}, expect.stringContaining(says)]);
  });

  test('stops at a ceiling there that cannot be read', async () => {
    const { status, written, stderr } = await promote(platform(ceiling({ allowedPort: [1] })));
    expect([status, written, stderr]).toEqual([1, {}, expect.stringContaining('allowedPort')]);
  });

  test.for([
    ['no gitops directory', () => ['--out', temporaryDirectory()], 2],
    ['an unset variable', () => ['--out', ''], 2],
    ['neither a stage nor a destination', () => [], 2],
    ['the source itself', () => ['--out', '.'], 0],
  ])('given %s, changes nothing', async ([, args, status]) => {
    expect(await open(platform(timed())).attempt('promote', 'orders-to-intake', ...args())).toMatchObject({
      status,
      isUnchanged: true,
    });
  });
});
