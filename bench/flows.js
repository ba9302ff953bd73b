import { appendFileSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { closed, policy, tcp } from '../test/migration/policies.js';
import { run, succeed } from '../test/support/command.js';
import { layOut, settings } from '../test/support/documents.js';
import { temporaryDirectory, writeTree } from '../test/support/files.js';
import { logOf, packet, pod, request } from '../test/support/hubble.js';
import { COMMAND } from '../test/support/paths.js';
import { repository, seconds } from './commands.js';
import { interleave, report } from './report.js';

const RECORDS = 1_000_000;
const RECORDS_A_CONNECTION = 4;
const ROUNDS = 5;

/** Every grant in turn has a new connection, with a request for a path that was not seen before. */
function writeLog(grants, records) {
  const podOf = (name) => pod(name.split('/').slice(0, 3).join('-'), name.split('/')[3]);
  const pairs = grants.map(({ subject, target }) => [podOf(subject), podOf(target)]);
  const path = join(temporaryDirectory(), 'events.log');
  for (let round = 0; round < records / RECORDS_A_CONNECTION / pairs.length; round++) {
    const options = { sourcePort: 40000 + round, second: round };
    const connections = pairs.map(([from, to]) => [
      request(from, to, 8080, `GET /items/${round}`, options),
      packet(from, to, 8080, { ...options, flags: { FIN: true, ACK: true } }),
    ]);
    appendFileSync(path, logOf(connections));
  }
  return path;
}

async function grantsIn(root) {
  return JSON.parse(await succeed(process.execPath, [COMMAND, 'list', root, '--format', 'json'])).grants;
}

async function peakOf(args) {
  const { stderr } = await run(process.execPath, [
    '--import',
    join(import.meta.dirname, 'peak-memory.js'),
    ...args,
  ]);
  return (Number(stderr.split('\n').at(-1)) * 1024) / 1e6;
}

export async function benchFlows() {
  const root = repository(2000);
  const grants = await grantsIn(root);
  const [long, short] = [RECORDS, RECORDS / 5].map((records) => writeLog(grants, records));
  const flows = (log) => [COMMAND, 'flows', log, '--root', root];

  const took = await interleave(
    {
      load: seconds(COMMAND, 'can-i', grants[0].subject, grants[0].target, '--root', root),
      parse: seconds(join(import.meta.dirname, 'parse-lines.js'), long),
      flows: seconds(...flows(long)),
    },
    ROUNDS,
  );
  report('flows of a million records / loading and parsing', took.flows / (took.load + took.parse), {
    unit: 'x',
    limit: 1.5,
    detail: `${took.flows.toFixed(2)} s / (${took.load.toFixed(2)} s + ${took.parse.toFixed(2)} s)`,
  });

  const [most, less] = [await peakOf(flows(long)), await peakOf(flows(short))];
  report('peak memory of flows', most, { unit: ' MB', limit: 300 });
  report('the same / that of a fifth of the records', most / less, { unit: 'x', limit: 1.2 });
  for (const log of [long, short]) rmSync(log);
}

/** Two policies for each namespace: its baseline, and a rule for one of its services. */
function withPolicies(root, namespaces) {
  const files = namespaces.flatMap((namespace) => [
    [`baselines/${namespace}.yaml`, closed(namespace)],
    [
      `baselines/${namespace}-web.yaml`,
      policy(namespace, {
        endpointSelector: { matchLabels: { app: 'web' } },
        ingress: [{ fromEntities: ['world'], toPorts: tcp(443) }],
      }),
    ],
  ]);
  return writeTree({ ...layOut(settings({ policies: ['baselines'] })), ...Object.fromEntries(files) }, root);
}

/** The change moves one grant in a hundred to another port, which cuts its calls. */
async function preflightOf(environments, records) {
  const sides = [repository(environments), repository(environments, { port: 9090 })];
  const grants = await grantsIn(sides[0]);
  const namespaces = [...new Set(grants.map(({ target }) => target.split('/').slice(0, 3).join('-')))];
  withPolicies(sides[0], namespaces);
  cpSync(join(sides[0], 'baselines'), join(sides[1], 'baselines'), { recursive: true });
  cpSync(join(sides[0], 'servicegrant.yaml'), join(sides[1], 'servicegrant.yaml'));
  const log = writeLog(grants, records);
  const args = [COMMAND, 'diff', ...sides, '--flows', log, '--format', 'json'];
  const { broken } = JSON.parse(await succeed(process.execPath, args));
  if (new Set(broken.map(({ grant }) => grant)).size !== grants.length / 100)
    throw new Error('diff misses cuts');
  return { args, log };
}

export async function benchPreflight() {
  const [large, small] = [await preflightOf(2000, RECORDS), await preflightOf(200, RECORDS / 10)];
  const took = await interleave({ large: seconds(...large.args), small: seconds(...small.args) }, ROUNDS);
  report(
    'diff --flows of 10,000 grants, 4,000 policies and a million records / of a tenth',
    took.large / took.small,
    {
      unit: 'x',
      limit: 12,
      detail: `${took.large.toFixed(2)} s / ${took.small.toFixed(2)} s`,
    },
  );
  report('its peak memory', await peakOf(large.args), { unit: ' MB', limit: 600 });
  for (const { log } of [large, small]) rmSync(log);
}
