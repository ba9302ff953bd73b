import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { run } from '../support/command.js';
import { parseStream, writeTree } from '../support/files.js';

/** With no Crossplane CLI, it gets as far as writing `install/`. The Crossplane suite builds the packages. */
async function xpkg(...args) {
  const out = writeTree({ 'install/mine.txt': 'kept' });
  const env = { CROSSPLANE_CLI: join(out, 'absent') };
  const result = await run('npm', ['run', '--silent', 'xpkg', '--', '--out', out, ...args], { env });
  return { ...result, read: (file) => readFileSync(join(out, 'install', file), 'utf8') };
}

describe.concurrent('npm run xpkg', () => {
  test.for([
    [['--registry', 'https://ghcr.io/acme'], '--registry "https://ghcr.io/acme" is not valid'],
    [['--pull-secret', 'My Secret'], '--pull-secret "My Secret"'],
    [['--push'], 'is a placeholder'],
    [['--runtime', 'absent.tar'], 'absent.tar does not exist'],
    [[], 'CROSSPLANE_CLI'],
  ])('%j names the fault, and deletes nothing', async ([args, says], { expect }) => {
    const { status, stderr, read } = await xpkg(...args);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(says) });
    expect(read('mine.txt')).toBe('kept');
  });

  test('a pull secret reaches both packages and the sweep', async ({ expect }) => {
    const { read } = await xpkg('--registry', 'registry.example.com/acme', '--pull-secret', 'login');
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
