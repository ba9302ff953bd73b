import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { beforeAll, describe, test } from 'vitest';
import { run } from '../support/command.js';
import { layOut, settings } from '../support/documents.js';
import { parseStream, temporaryDirectory, writeRepository, writeTree } from '../support/files.js';
import { PROJECT } from '../support/paths.js';

const bundle = join(temporaryDirectory(), 'xpkg.cjs');
const THROUGH_NPM = ['npm', 'run', '--silent', 'xpkg', '--'];
// The same script, without the cost of starting npm and tsx for each case.
const BUNDLED = [process.execPath, bundle];

beforeAll(() =>
  build({ entryPoints: [join(PROJECT, 'scripts/xpkg.ts')], outfile: bundle, bundle: true, platform: 'node' }),
);

/** With no Crossplane CLI, it gets as far as writing `install/`. The Crossplane suite builds the packages. */
async function xpkg([program, ...command], ...args) {
  const out = writeTree({ 'install/mine.txt': 'kept' });
  const env = { CROSSPLANE_CLI: join(out, 'absent') };
  const result = await run(program, [...command, '--out', out, ...args], { env });
  return { ...result, read: (file) => readFileSync(join(out, 'install', file), 'utf8') };
}

describe.concurrent('npm run xpkg', () => {
  test.for([
    [['--registry', 'https://ghcr.io/acme'], '--registry "https://ghcr.io/acme" is not valid'],
    [['--pull-secret', 'My Secret'], '--pull-secret "My Secret"'],
    [['--push'], 'is a placeholder'],
    [['--runtime', 'absent.tar'], 'absent.tar does not exist'],
    [['--root', 'absent'], 'no gitops directory at'],
    [['--root', writeRepository(layOut(settings({ catalog: 'yes' })))], 'catalog'],
    [['--root', writeRepository(layOut(settings({ install: { version: 'v0.1.0' } })))], 'an earlier release'],
    [[], 'CROSSPLANE_CLI'],
  ])('case %# names the fault, and deletes nothing', async ([args, says], { expect }) => {
    const { status, stderr, read } = await xpkg(BUNDLED, ...args);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(says) });
    expect(read('mine.txt')).toBe('kept');
  });

  test("--root builds install/ from a platform's settings, and a flag wins over them", async ({ expect }) => {
    const install = { registry: 'registry.example.com/old', imagePullSecrets: ['login'], version: 'v9.9.9' };
    const root = writeRepository(
      layOut(settings({ apiGroup: 'net.example.com', writers: ['deployer'], install })),
    );
    const { read } = await xpkg(BUNDLED, '--root', root, '--registry', 'registry.example.com/new');
    expect(parseStream(read('catalog-crd.yaml'))[0].spec.group).toBe('net.example.com');
    expect(read('admission.yaml')).toContain("username == 'deployer'");
    expect(parseStream(read('sweep.yaml')).at(-1).spec.jobTemplate.spec.template.spec).toMatchObject({
      imagePullSecrets: [{ name: 'login' }],
      containers: [{ image: 'registry.example.com/new/function-servicegrant:v9.9.9' }],
    });
  });

  test('a pull secret reaches both packages and the sweep', async ({ expect }) => {
    const { read } = await xpkg(
      THROUGH_NPM,
      '--registry',
      'registry.example.com/acme',
      '--pull-secret',
      'login',
    );
    expect(parseStream(read('crossplane.yaml')).at(-1).spec).toMatchObject({
      matchImages: [
        { prefix: 'registry.example.com/acme/function-servicegrant' },
        { prefix: 'registry.example.com/acme/configuration-servicegrant' },
      ],
      registry: { authentication: { pullSecretRef: { name: 'login' } } },
    });
    const pod = parseStream(read('sweep.yaml')).at(-1).spec.jobTemplate.spec.template.spec;
    expect(pod.imagePullSecrets).toEqual([{ name: 'login' }]);
  });
});
