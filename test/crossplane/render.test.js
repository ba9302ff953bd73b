import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { crossplaneRender, lacking, programs, renderCommand } from '../support/crossplane-programs.js';
import { parseStream, writeTree } from '../support/files.js';
import { EXAMPLE } from '../support/paths.js';
import { startServer } from '../support/server.js';

const filesUnder = (directory) =>
  readdirSync(join(EXAMPLE, directory), { recursive: true })
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => join('examples/gitops', directory, name));
const ours = async (...args) => (await servicegrant(['render', ...args])).stdout;
const conditionOf = ({ status }, type) => status.conditions.find((condition) => condition.type === type);

let server;
beforeAll(async () => (server = await startServer()));
afterAll(() => server.stop());

describe.for([
  ['crossplane render', await renderCommand(), true],
  // This CLI speaks v1beta1 and the older lookup dialect, and knows nothing of a function's conditions.
  [
    'crossplane beta render',
    { missing: lacking('oldCli'), command: [programs.oldCli, 'beta', 'render'] },
    false,
  ],
])('%s', ([, { missing, command }, showsConditions]) => {
  beforeEach(({ skip }) => skip(Boolean(missing), missing));
  const render = (...args) => crossplaneRender(command, server.address, ...args);

  test.for(['examples/render/composition.yaml', 'apis/composition.yaml'])(
    'of examples/render with %s',
    async (composition) => {
      const file = 'examples/render/grant.yaml';
      expect((await render(file, composition)).policies).toEqual(parseStream(await ours(file)));
    },
  );

  test.for(filesUnder('grants'))("of %s, with its platform's Composition", async (file) => {
    const manifests = parseStream((await servicegrant(['manifests', EXAMPLE])).stdout);
    const directory = writeTree({
      'composition.yaml': manifests.find(({ kind }) => kind === 'Composition'),
      'facts.yaml': [...filesUnder('ceilings'), ...filesUnder('environments')].flatMap((path) =>
        parseStream(readFileSync(path, 'utf8')),
      ),
    });
    const { policies } = await render(
      file,
      join(directory, 'composition.yaml'),
      '-e',
      join(directory, 'facts.yaml'),
    );
    expect(policies).toHaveLength(2);
    expect(policies).toEqual(parseStream(await ours(file, '--root', EXAMPLE)));
  });

  test('of a grant with references, between parties in the catalog', async () => {
    const root = 'examples/references/gateway';
    const file = `${root}/grants/bravo/shop-routes-to-intake.yaml`;
    const manifests = parseStream((await servicegrant(['manifests', root])).stdout);
    const composition = join(
      writeTree({ 'c.yaml': manifests.find(({ kind }) => kind === 'Composition') }),
      'c.yaml',
    );
    const { policies } = await render(file, composition, '-e', `${root}/catalog`);
    expect(policies).toMatchObject([{ kind: 'ReferenceGrant' }]);
    expect(policies).toEqual(parseStream(await ours(file, '--root', root)));
  });

  test('of examples/ceiling', async () => {
    const args = [
      'examples/render/grant.yaml',
      'examples/ceiling/composition.yaml',
      '-e',
      'examples/ceiling/stop-alpha.yaml',
    ];
    const { composite, policies } = await render(...args);
    expect([composite.status.reason, policies]).toEqual(['TeamDenied', []]);
  });

  test.skipIf(!showsConditions)('of examples/environment', async () => {
    const verdictWith = async (grants) => {
      const halves = join(writeTree({ 'policies.yaml': await ours(grants) }), 'policies.yaml');
      const consumer = 'examples/gitops/environments/alpha/shop/dev.yaml';
      const { composite } = await render(consumer, 'examples/environment/composition.yaml', '-e', halves);
      return conditionOf(composite, 'DependenciesGranted');
    };
    expect(await verdictWith('examples/gitops/grants')).toMatchObject({ status: 'True' });
    expect(await verdictWith('examples/gitops/grants/bravo')).toMatchObject({
      status: 'False',
      reason: 'NotGranted',
      message: expect.stringMatching(/^charlie\/billing\/dev\/invoices is not granted: ask team charlie/),
    });
  });
});
