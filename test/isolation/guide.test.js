import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { openTranscript, outputOf } from '../support/transcript.js';
import { CLUSTER_LOG } from './cluster-log.js';

test('the guide closes two namespaces, and no step cuts a logged call or may', async () => {
  const { steps, cwd } = openTranscript('docs/existing-cluster.md');
  expect(readFileSync(join(cwd, 'hubble.jsonl'), 'utf8')).toBe(CLUSTER_LOG);
  mkdirSync(join(cwd, 'before/grants'), { recursive: true });
  const closed = [];
  for (const { command } of steps) {
    await outputOf(command, cwd);
    const { stdout } = await servicegrant(
      ['diff', 'before', 'start', '--flows', 'hubble.jsonl', '--format', 'json'],
      { cwd },
    );
    const { isolated, ...preflight } = JSON.parse(stdout);
    expect(preflight, command).toMatchObject({ broken: [], atRisk: [], needed: [], gaps: [], opened: [] });
    closed.push(...isolated.map(({ namespace, direction }) => `${namespace} ${direction}`));
    rmSync(join(cwd, 'before'), { recursive: true });
    cpSync(join(cwd, 'start'), join(cwd, 'before'), { recursive: true });
  }
  expect(closed).toEqual(['payments-prod ingress', 'payments-prod egress', 'kafka ingress', 'kafka egress']);
});
