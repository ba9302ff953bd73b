import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../support/command.js';
import { grant } from '../support/documents.js';
import { parseStream, writeTree } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { requireTool } from '../support/processes.js';
import { connect, requestFor, startServer } from '../support/server.js';

const RULES = join(PROJECT, 'examples/alerts/rules.yaml');
const read = (path) => parseStream(readFileSync(join(PROJECT, path), 'utf8'));
const [exported] = read('examples/alerts/kube-state-metrics.yaml')[0].customResourceState.config.spec
  .resources;
const sweep = read('install/sweep.yaml').find(({ kind }) => kind === 'CronJob').metadata;

const DAY = 86_400;
const TEAMS = 'grant="orders-to-intake", subject_team="alpha", target_team="bravo"';
const at = (object, path) => path.reduce((value, key) => value?.[key], object);
const labelsOf = (object, paths = {}) =>
  Object.entries(paths).map(([name, path]) => `${name}="${at(object, path)}"`);
const steady = (value) => `${value}+0x60`;

/** The series of a grant, by the example's paths. kube-state-metrics reads True as 1, and RFC 3339 as seconds. */
function seriesOf(status, values = steady) {
  const object = { ...grant(), status };
  return exported.metrics.flatMap(({ name, each: { gauge } }) =>
    [at(object, gauge.path)].flat().flatMap((item) => {
      const text = at(item, gauge.valueFrom);
      if (text === undefined) return [];
      const labels = [...labelsOf(object, exported.labelsFromPath), ...labelsOf(item, gauge.labelsFromPath)];
      const value = { True: 1, False: 0, Unknown: 0 }[text] ?? Date.parse(text) / 1000;
      return { series: `${exported.metricNamePrefix}_${name}{${labels.join(',')}}`, values: values(value) };
    }),
  );
}

/** Each is `type status reason`. */
function conditions(...rows) {
  return rows.map((row) => row.split(' ')).map(([type, status, reason]) => ({ type, status, reason }));
}

const SYNCED = 'Synced True ReconcileSuccess';
const ACCEPTED = 'Accepted True Accepted';
const live = { conditions: conditions(SYNCED, ACCEPTED) };
const inDays = (days) => new Date(days * DAY * 1000).toISOString();
const calls = (values, reason = 'Accepted') => [
  { series: `servicegrant_function_calls_total{reason="${reason}"}`, values },
];

// The clock starts at 0, with a sample a minute.
const HEALTHY_SWEEP = {
  status_last_schedule_time: '-60+60x60',
  status_last_successful_time: '-50+60x60',
  next_schedule_time: '240+60x60',
  spec_suspend: steady(0),
};

function cronJob(changes) {
  return Object.entries({ ...HEALTHY_SWEEP, ...changes }).flatMap(([name, values]) =>
    values
      ? { series: `kube_cronjob_${name}{cronjob="${sweep.name}",namespace="${sweep.namespace}"}`, values }
      : [],
  );
}

const HEALTHY = { grants: seriesOf(live), calls: calls('0+1x60'), sweep: cronJob() };
const FROZEN = `alertname="ServiceGrantFrozen", severity="critical", ${TEAMS}`;
const EXPIRING = `alertname="ServiceGrantExpiresSoon", severity="warning", ${TEAMS}`;
const SWEEP = 'alertname="ServiceGrantSweepFailing", severity="warning"';
const failing = (reason) => ({ conditions: conditions(`Synced False ${reason}`, ACCEPTED) });

test.for([
  ['a healthy cluster', {}],
  ['a cluster with no grants', { grants: [], calls: [] }],
  ['a grant with 15 days left', { grants: seriesOf({ ...live, expiresAt: inDays(15) }) }],
  ['a grant with 13 days left', { grants: seriesOf({ ...live, expiresAt: inDays(13) }) }, EXPIRING],
  ['a grant that has expired', { grants: seriesOf({ ...live, expiresAt: inDays(-1) }) }],
  [
    'a refused grant with a day left',
    {
      grants: seriesOf({ conditions: conditions(SYNCED, 'Accepted False PortDenied'), expiresAt: inDays(1) }),
    },
  ],
  ['a grant that Crossplane fails to reconcile', { grants: seriesOf(failing('ReconcileError')) }, FROZEN],
  [
    'a grant under an unreadable ceiling',
    { grants: seriesOf({ conditions: conditions(SYNCED, 'Accepted Unknown CeilingUnreadable') }) },
    FROZEN,
  ],
  [
    'a frozen grant whose reason has just changed',
    {
      grants: [
        ...seriesOf({ conditions: conditions('Synced False ReconcileError') }, () => '0+0x27 stale'),
        ...seriesOf(failing('ReconcilePaused'), (value) => `_x28 ${value}+0x9`),
      ],
    },
    FROZEN,
  ],
  [
    'an error of two minutes',
    { grants: seriesOf(failing('ReconcileError'), (value) => `_x28 ${value}+0x9`) },
  ],
  [
    'a Crossplane that is down',
    { calls: calls(steady(7)) },
    'alertname="ServiceGrantsNotReconciled", severity="critical"',
  ],
  [
    'an unconfigured kube-state-metrics',
    { grants: [] },
    'alertname="ServiceGrantMetricsMissing", severity="warning"',
  ],
  [
    'a sweep that has stopped succeeding',
    { sweep: cronJob({ status_last_successful_time: steady(-50) }) },
    SWEEP,
  ],
  ['a sweep that never succeeded', { sweep: cronJob({ status_last_successful_time: undefined }) }, SWEEP],
  ['a sweep that is no longer started', { sweep: cronJob({ next_schedule_time: steady(240) }) }, SWEEP],
  [
    'a suspended sweep',
    { sweep: cronJob({ spec_suspend: steady(1), next_schedule_time: undefined }) },
    SWEEP,
  ],
  ['a missing sweep', { sweep: [] }, SWEEP],
  ['a sweep that failed once', { sweep: cronJob({ status_last_successful_time: '-50+60x24 1390+0x9' }) }],
  [
    'a daily sweep between its runs',
    {
      sweep: cronJob({
        status_last_schedule_time: steady(-DAY / 2),
        status_last_successful_time: steady(10 - DAY / 2),
        next_schedule_time: steady(DAY / 2),
      }),
    },
  ],
])('what fires after half an hour of %s', async ([, changes, alert]) => {
  const firing = {
    expr: 'ALERTS{alertstate="firing"}',
    eval_time: '30m',
    exp_samples: alert ? [{ labels: `ALERTS{alertstate="firing", ${alert}}`, value: 1 }] : [],
  };
  const input = Object.values({ ...HEALTHY, ...changes }).flat();
  const suite = {
    rule_files: [RULES],
    tests: [{ interval: '1m', input_series: input, promql_expr_test: [firing] }],
  };
  const file = join(writeTree({ 'suite.yaml': suite }), 'suite.yaml');
  const { status, stdout, stderr } = await run(requireTool('promtool'), ['test', 'rules', file]);
  expect(status, stdout + stderr).toBe(0);
});

test('promtool accepts the rules and their templates', async () => {
  const { status, stdout, stderr } = await run(requireTool('promtool'), ['check', 'rules', RULES]);
  expect(status, stdout + stderr).toBe(0);
});

test('the exported expiry is RFC 3339, the one form that kube-state-metrics reads, for a bare date too', async ({
  onTestFinished,
}) => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const connection = connect(server.address);
  onTestFinished(connection.close);
  const { desired } = await connection.call(requestFor(grant({ expiresAt: '2999-01-01' })));
  const { path, valueFrom } = exported.metrics.find(({ name }) => name.startsWith('expiry')).each.gauge;
  expect(at(desired.composite.resource, [...path, ...valueFrom])).toBe('2999-01-01T00:00:00Z');
});
