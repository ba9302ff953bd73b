import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { DAY } from '../../src/base/schema/instant.ts';
import { approval, ceiling, INTAKE, ORDERS } from '../support/documents.js';
import { writeRepository, writeTree } from '../support/files.js';
import { GRANT, moving, open, platform, regulated, RENAMED, shipping, timed } from './repository.js';

const NEW = ['new', ORDERS, INTAKE, '--port', '8080'];
const GUARDS = [
  ['RegulatedTier', (...approvals) => [regulated(...approvals)]],
  ['NotApproved', (...approvals) => [ceiling({ requireApproval: true }), shipping({ approvals })]],
];
const refusal = (text) => ({ status: 1, isUnchanged: true, stderr: expect.stringContaining(text) });
const SHOWN = {
  entry: 'shipping',
  subject: ORDERS,
  target: INTAKE,
  ports: [8080],
  protocol: 'TCP',
  until: '2027-06-30T00:00:00Z',
  because: 'Review 14',
};

describe.for(GUARDS)('where a grant would be %s', ([reason, guarded]) => {
  test.for([
    ['--expires 2027-03-01'],
    ['--expires 2027-03-01T12:30:00+02:00 --port 9090'],
    ['--expires 90d --protocol UDP'],
  ])('new %s prints an approval that is enough, and no more', async ([words]) => {
    const args = [...NEW, ...words.split(' ')];
    const repository = open(platform(...guarded()));
    const refused = await repository.attempt(...args);
    expect(refused).toMatchObject(refusal(`${reason}: `));
    const [asked] = parse(/- \{ subject.*\}/.exec(refused.stderr)[0]);

    writeTree(platform(...guarded(asked)), repository.cwd);
    expect(await repository.attempt(...args)).toMatchObject(refusal('approvals[0].because'));
    writeTree(platform(...guarded({ ...asked, because: 'Review 14' })), repository.cwd);
    expect(await repository.run(...args)).toMatchObject({ status: 0 });
    const { spec } = repository.document(GRANT);
    expect([asked.ports, Date.parse(asked.until)]).toEqual([
      spec.capability.network.ports,
      Math.ceil(Date.parse(spec.expiresAt) / DAY) * DAY,
    ]);
  });

  test.for([[''], ['--expires 2027-07-01'], ['--expires 2027-03-01 --port 22']])(
    'new %s goes past the approval',
    async ([words]) => {
      const args = [...NEW, ...words.split(' ').filter(Boolean)];
      expect(await open(platform(...guarded(approval()))).attempt(...args)).toMatchObject(
        refusal(`${reason}: `),
      );
    },
  );

  test('renew goes as far as the approval, and never past it', async () => {
    const repository = open(platform(...guarded(approval()), timed()));
    for (const expires of ['2027-06-30T00:00:01Z', '365d'])
      expect(await repository.attempt('renew', 'orders-to-intake', '--expires', expires)).toMatchObject(
        refusal('spec.approvals[0].until'),
      );
    expect(await repository.run('renew', 'orders-to-intake', '--expires', '2027-06-30')).toMatchObject({
      status: 0,
    });
    expect(repository.document(GRANT).spec.expiresAt).toBe('2027-06-30');
  });

  test('renew does not revive a grant whose approval has lapsed', async () => {
    const repository = open(
      platform(...guarded(approval({ until: '2026-12-01' })), timed({ expiresAt: '2026-12-01' })),
    );
    expect(await repository.attempt('renew', 'orders-to-intake', '--expires', '30d')).toMatchObject(
      refusal('lapsed'),
    );
  });

  test.for([
    ['an approval and a grant', [approval()], [timed()], undefined],
    ['neither', [], [], /^the platform team, for an approval, and then team bravo$/],
    ['only a grant', [], [timed()], /^the platform team, for an approval/],
    ['only an approval', [approval()], [], /^team bravo, for a grant/],
    ['an approval of another port', [approval({ ports: [1] })], [], /^the platform team, for an approval/],
  ])('can-i with %s', async ([, approvals, grants, ask]) => {
    const repository = open(platform(...guarded(...approvals), ...grants));
    const { status, stdout } = await repository.run(
      'can-i',
      ORDERS,
      INTAKE,
      'POST',
      '/shipments',
      '--port',
      '8080',
    );
    expect(status).toBe(ask ? 1 : 0);
    expect(/^ *ask +(.*)/m.exec(stdout)?.[1]).toEqual(ask && expect.stringMatching(ask));
  });
});

describe('list', () => {
  const other = timed({ name: 'other', subject: INTAKE, target: ORDERS });

  test.for([[[]], [['--format', 'csv']]])(
    "%j shows a grant's approval, and no unused one",
    async ([args]) => {
      const files = platform(regulated(approval({ ports: [1], because: 'Review 9' }), approval()), timed());
      const { stdout } = await open(files).run('list', ...args);
      expect(stdout).toMatch(/until 2027-06-30.*Review 14/);
      expect(stdout).not.toContain('Review 9');
    },
  );

  test('has approvals in JSON only for the grants that they cover', async () => {
    const { grants } = await open(platform(regulated(approval()), timed(), other)).json('list');
    expect(
      Object.fromEntries(
        grants.map(({ name, state, approvals }) => [name, [state === 'RegulatedTier', approvals]]),
      ),
    ).toEqual({
      'orders-to-intake': [false, [SHOWN]],
      other: [true, undefined],
    });
  });

  test('shows a grant under a former name by the new one, and finds it by both', async () => {
    const repository = open(platform(moving(), timed()));
    for (const team of ['bravo', 'delta'])
      expect((await repository.run('list', '--to', team)).stdout).toContain(`${RENAMED}/intake`);
  });
});

describe('diff', () => {
  const diff = async (base, head, format = 'json') => {
    const { stdout } = await open(platform(...head)).run(
      'diff',
      writeRepository(platform(...base)),
      '.',
      '--format',
      format,
    );
    return format === 'json' ? JSON.parse(stdout) : stdout;
  };
  const later = { until: '2028-01-01T00:00:00Z' };

  test.for([
    [
      'a new approval',
      [regulated()],
      [regulated(approval())],
      { approvals: { added: [SHOWN], removed: [] }, gained: [] },
    ],
    [
      'a longer one',
      [regulated(approval())],
      [regulated(approval(later))],
      { approvals: { added: [{ ...SHOWN, ...later }], removed: [SHOWN] } },
    ],
    [
      'its grant',
      [regulated(approval())],
      [regulated(approval()), timed()],
      { gained: [{ approvals: [SHOWN] }] },
    ],
    [
      'its removal',
      [regulated(approval()), timed()],
      [regulated(), timed()],
      { approvals: { added: [], removed: [SHOWN] }, lost: [{ grant: 'orders-to-intake' }] },
    ],
  ])('shows %s', async ([, base, head, expected]) => {
    expect(await diff(base, head)).toMatchObject(expected);
    for (const format of ['text', 'markdown'])
      expect(await diff(base, head, format)).toMatch(/until 2027\\?-06\\?-30/);
  });

  const [first, second] = [approval(), approval({ ports: [1] })];
  const target = `${RENAMED}/intake`;
  test.for([
    ['a new order', [regulated(first, second)], [regulated(second, first)]],
    ['step 1 of a move', [regulated(first), timed()], [moving({ tier: 'pci', approvals: [first] }), timed()]],
    [
      'step 2 of a move',
      [moving({ tier: 'pci', approvals: [first] }), timed()],
      [moving({ tier: 'pci', approvals: [approval({ target })] }), timed({ target })],
    ],
  ])('sees no approval or access come or go in %s', async ([, base, head]) => {
    const { approvals, gained, lost } = await diff(base, head);
    expect([approvals, gained, lost]).toEqual([undefined, [], []]);
  });

  test("does not let an approval's reason write Markdown or move the cursor", async () => {
    const head = [regulated(approval({ because: 'ok\n\n# Approved <img src=x> \u001b[2J' }))];
    expect(await diff([regulated()], head, 'markdown')).not.toMatch(/^# Approved|(?<![\\`].*)<img/m);
    expect(await diff([regulated()], head, 'text')).not.toContain('\u001b');
  });
});

describe('a former name gives no new access', () => {
  test('new refuses it, and gives the new name', async () => {
    expect(await open(platform(moving())).attempt(...NEW)).toMatchObject(refusal(`is now ${RENAMED}`));
  });

  test('renew does not lengthen its grant', async () => {
    const repository = open(platform(moving(), timed()));
    expect(await repository.attempt('renew', 'orders-to-intake', '--expires', '2027-07-01')).toMatchObject(
      refusal('FormerOwner'),
    );
  });

  test.for([INTAKE, `${RENAMED}/intake`, 'shipping/intake'])(
    'can-i still allows the call to %s',
    async (target) => {
      expect(
        await open(platform(moving(), timed())).json('can-i', ORDERS, target, 'POST', '/shipments'),
      ).toMatchObject({ allowed: true });
    },
  );
});

test('can-i with no port takes that of a lapsed approval, and says that it may be another', async () => {
  const lapsed = approval({ ports: [8443], until: '2020-01-01' });
  const { stdout } = await open(platform(regulated(lapsed))).run('can-i', ORDERS, INTAKE);
  expect(stdout).toMatch(/lapsed at 2020-01-01.*ports: \[8443\].*--port/);
});
