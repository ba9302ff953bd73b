import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run, succeed } from '../test/support/command.js';
import { temporaryDirectory } from '../test/support/files.js';
import { logOf, packet, pod, request } from '../test/support/hubble.js';
import { COMMAND } from '../test/support/paths.js';
import { repository, seconds } from './commands.js';
import { interleave, report } from './report.js';

const RECORDS = 1_000_000;
const RECORDS_A_CONNECTION = 4;
const ROUNDS = 3;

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

export async function benchFlows() {
  const root = repository(2000);
  const { grants } = JSON.parse(await succeed(process.execPath, [COMMAND, 'list', root, '--format', 'json']));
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

  const peakOf = async (log) => {
    const hook = join(import.meta.dirname, 'peak-memory.js');
    const { stderr } = await run(process.execPath, ['--import', hook, ...flows(log)]);
    return (Number(stderr.split('\n').at(-1)) * 1024) / 1e6;
  };
  const [most, less] = [await peakOf(long), await peakOf(short)];
  report('peak memory of flows', most, { unit: ' MB', limit: 300 });
  report('the same / that of a fifth of the records', most / less, { unit: 'x', limit: 1.2 });
  for (const log of [long, short]) rmSync(log);
}
