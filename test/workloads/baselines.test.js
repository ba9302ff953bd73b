import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { check } from '../gate/check.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { writeTree } from '../support/files.js';
import { PROJECT } from '../support/paths.js';

const baseline = (name) => parse(readFileSync(join(PROJECT, `examples/baseline/${name}.yaml`), 'utf8'));
const PROMETHEUS = 'platform/monitoring/prod/prometheus';
const repository = layOut(
  settings({ catalog: true, acceptedWarnings: [{ reason: 'Ungoverned', because: 'They are baselines.' }] }),
  entry('shop', 'alpha/shop/dev', { services: { orders: {} } }),
  entry('dispatch', 'bravo/dispatch/dev', { services: { intake: {} } }),
  entry('monitoring', 'platform/monitoring/prod', {
    services: { prometheus: { podLabels: { 'app.kubernetes.io/name': 'prometheus' } } },
  }),
  grant({ ports: [8080, 9090, 4318] }),
  grant({ name: 'scrape', subject: PROMETHEUS, ports: [9090], http: [{ method: 'GET', path: '/stats' }] }),
);

async function reasonsUnder(...policies) {
  const { findings } = await check(repository, { args: ['--policies', writeTree({ 'all.yaml': policies })] });
  return findings.map(({ reason }) => reason);
}

test("the baselines void no grant's routes, even on their own ports", async () => {
  const denials = ['shop', 'dispatch'].map((namespace) => ({
    ...baseline('default-deny'),
    metadata: { name: 'default-deny', namespace },
  }));
  expect(await reasonsUnder(baseline('prometheus'), baseline('collector'), ...denials)).toEqual([]);
});

test('without its route, the Prometheus baseline would', async () => {
  const widened = baseline('prometheus');
  delete widened.specs[0].ingress[0].toPorts[0].rules;
  expect(await reasonsUnder(widened)).toEqual(['Shadowed']);
});
