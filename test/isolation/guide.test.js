import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { writeTree } from '../support/files.js';
import { openTranscript, outputOf } from '../support/transcript.js';
import { OUTSIDE_LOG } from '../outside/example-log.js';
import { CLUSTER_LOG } from './cluster-log.js';

test.for([
  ['docs/existing-cluster.md', 'start', CLUSTER_LOG, ['kafka', 'payments-prod']],
  ['docs/outside.md', 'gitops', OUTSIDE_LOG, ['db-operator', 'payments', 'store']],
])(
  '%s closes its namespaces, and no step cuts a logged call or may',
  async ([page, root, log, namespaces]) => {
    const { steps, cwd } = openTranscript(page);
    expect(readFileSync(join(cwd, 'hubble.jsonl'), 'utf8')).toBe(log);
    mkdirSync(join(cwd, 'before/grants'), { recursive: true });
    const closed = [];
    for (const { command } of steps) {
      await outputOf(command, cwd);
      const { stdout } = await servicegrant(
        ['diff', 'before', root, '--flows', 'hubble.jsonl', '--format', 'json'],
        { cwd },
      );
      const { isolated, ...preflight } = JSON.parse(stdout);
      expect(preflight, command).toMatchObject({ broken: [], atRisk: [], needed: [], gaps: [], opened: [] });
      closed.push(...isolated.map(({ namespace, direction }) => `${namespace} ${direction}`));
      rmSync(join(cwd, 'before'), { recursive: true });
      cpSync(join(cwd, root), join(cwd, 'before'), { recursive: true });
    }
    expect(closed).toEqual(namespaces.flatMap((name) => [`${name} ingress`, `${name} egress`]));
  },
);

test("the guide's ceiling takes nothing from the grants as its last step leaves them", async () => {
  const page = 'docs/existing-cluster.md';
  const { steps, cwd } = openTranscript(page);
  for (const { command } of steps) await outputOf(command, cwd);
  cpSync(join(cwd, 'start'), join(cwd, 'before'), { recursive: true });
  const [, ceiling] = /```yaml\n([^]*?)```/.exec(readFileSync(page, 'utf8'));
  writeTree({ 'ceilings/production.yaml': ceiling }, join(cwd, 'start'));
  expect((await servicegrant(['diff', 'before', 'start'], { cwd })).stdout).toBe('No access changes.\n');
});
