import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LogSplitter } from '../../src/network/hubble/log-splitter.ts';
import { recordIn } from '../../src/network/hubble/record.ts';
import { MAX_CALLS } from '../../src/network/hubble/traffic.ts';
import { servicegrant } from '../support/command.js';
import { temporaryDirectory, writeTree } from '../support/files.js';
import { logOf, packet, pod } from '../support/hubble.js';
import { COMMAND, EXAMPLE, PROJECT } from '../support/paths.js';
import { EXAMPLE_LOG } from './example-log.js';

const LINES = EXAMPLE_LOG.trimEnd().split('\n');
const RECORDS = LINES.map((line) => JSON.parse(line));
const eachLine = (wrap) => LINES.map((line) => `${wrap(line)}\n`).join('');
const loki = (values) => ({
  status: 'success',
  data: { resultType: 'streams', result: [{ stream: { app: 'cilium' }, values }], stats: { summary: {} } },
});
const search = (records) => ({
  took: 3,
  timed_out: false,
  _shards: { total: 1, failed: 0 },
  hits: {
    total: { value: records.length, relation: 'eq' },
    max_score: 1,
    hits: records.map((record) => ({ _index: 'hubble', _source: record })),
  },
});
const ENTRIES = LINES.map((line) => ['1898586000000000000', line]);
const camelCase = (line) =>
  line.replace(
    /"([a-z]+(?:_[a-z]+)+)":/g,
    (_, key) => `"${key.replace(/_(.)/g, (__, next) => next.toUpperCase())}":`,
  );

const FORMS = {
  'bare flows': logOf(RECORDS.map(({ flow }) => flow)),
  "jq's indented output": RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n'),
  'an array on one line': JSON.stringify(RECORDS),
  'an indented array': JSON.stringify(RECORDS, null, '\t'),
  'records with no line ends': LINES.join(''),
  'CRLF behind a byte order mark': `\ufeff${LINES.join('\r\n')}`,
  'an Elasticsearch response': JSON.stringify(search(RECORDS)),
  'its hits alone, indented': JSON.stringify({ hits: { hits: search(RECORDS).hits.hits } }, null, 2),
  camelCase: eachLine(camelCase),
  "the container runtime's prefix": eachLine((line) => `2030-03-01T09:00:00.1Z stdout F ${line}`),
  "logcli's prefix": eachLine((line) => `2030-03-01T09:00:00Z {app="cilium"} ${line}`),
  'Fluent Bit': eachLine((line) => JSON.stringify({ date: 1, log: `${line}\n`, stream: 'stdout' })),
  'two shippers': eachLine((line) => JSON.stringify({ _source: { message: `[pod/cilium] ${line}` } })),
  Loki: JSON.stringify(loki(ENTRIES)),
  'Loki, indented': JSON.stringify(loki(ENTRIES), null, 2),
  'records among other lines': eachLine((line) => `level=info msg="a {brace"\n{"level":"info"}\n${line}`),
  'lines cut anywhere': eachLine(
    (line) => `${line.slice(0, 90)}\n${line.slice(0, 400)}${line}\n${line.slice(-300)}`,
  ),
};

function flows(...logs) {
  const root = writeTree(Object.fromEntries(logs.map((log, index) => [`${index}.log`, log])));
  const paths = logs.map((_, index) => join(root, `${index}.log`));
  return servicegrant(['flows', ...paths, '--root', EXAMPLE, '--format', 'json']);
}

const reportOn = async (...logs) => JSON.parse((await flows(...logs)).stdout);

test('the example log is the one that example-log.js writes', () => {
  expect(readFileSync(join(PROJECT, 'examples/flows/hubble.jsonl'), 'utf8')).toBe(EXAMPLE_LOG);
});

describe('the forms of a log', () => {
  test.each([
    ...Object.entries(FORMS),
    ['gzip', gzipSync(EXAMPLE_LOG)],
    ['gzip with its end cut', gzipSync(EXAMPLE_LOG).subarray(0, -8)],
    ["PowerShell's UTF-16", Buffer.from(`\ufeff${EXAMPLE_LOG}`, 'utf16le')],
  ])('%s', async (_, log) => {
    const { calls, unused, window } = await reportOn(EXAMPLE_LOG);
    expect(calls).toHaveLength(9);
    expect(await reportOn(log)).toMatchObject({ calls, unused, window, records: LINES.length });
  });

  test('the same, wherever the chunks end', () => {
    const sizes = fc.array(fc.integer({ min: 20, max: 1500 }), { minLength: 1, maxLength: 8 });
    fc.assert(
      fc.property(fc.constantFrom(...Object.values(FORMS)), sizes, (log, lengths) => {
        const split = (steps) => {
          const seen = { records: 0, skipped: [] };
          const splitter = new LogSplitter(
            {
              onValue: (value) => recordIn(value) !== undefined && ++seen.records > 0,
              onSkipped: (_, place) => seen.skipped.push(place),
            },
            'log',
          );
          for (let at = 0, turn = 0; at < log.length; turn++)
            splitter.write(log.slice(at, (at += steps[turn % steps.length])));
          splitter.end();
          return seen;
        };
        expect(split(lengths)).toEqual({ ...split([log.length]), records: LINES.length });
      }),
      { seed: 1, numRuns: 100, endOnFailure: true },
    );
  });

  test('files that overlap, in any order, count each connection once', async () => {
    const { calls, window } = await reportOn(EXAMPLE_LOG);
    const parts = [RECORDS.slice(10).reverse(), RECORDS.slice(0, 20)].map((part) => logOf(part));
    expect(await reportOn(parts[0], gzipSync(parts[1]))).toMatchObject({ calls, window });
  });

  test('the window runs from the earliest time to the latest, however they are written', async () => {
    const windowOf = async (times) =>
      (await reportOn(logOf(times.map((time) => ({ flow: { ...RECORDS[0].flow, time } }))))).window;
    const unreadable = ['yesterday', '12345', '2030-13-01T09:00:00.000000001Z', '', 7];
    const spans = [
      ['2030-03-01T09:00:00Z', '2030-03-01T09:00:00.999999999Z', '00:00Z', '00:00.999Z'],
      ['2030-03-01T09:00:00.1Z', '2030-03-01T09:00:00.120000Z', '00:00.100Z', '00:00.120Z'],
      ['2030-03-01T11:00:00.000000001+02:00', '2030-03-01T04:59:00-05:00', '00:00Z', '59:00Z'],
    ];
    for (const [first, last, from, to] of spans) {
      const expected = { from: `2030-03-01T09:${from}`, to: `2030-03-01T09:${to}` };
      const times = [first, ...unreadable, '2030-03-01T09:00:00.110000000Z', last];
      expect(await windowOf(times)).toEqual(expected);
      expect(await windowOf(times.toReversed())).toEqual(expected);
    }
    expect(await windowOf(unreadable)).toEqual({ from: null, to: null });
  });

  test.each([
    ['plain', (log) => log],
    ['gzip', (log) => gzipSync(log, { level: 0 })],
    ['UTF-16', (log) => Buffer.from(`\ufeff${log}`, 'utf16le')],
  ])('a long file keeps the characters that fall between two reads: %s', async (_, store) => {
    const node_name = '𝄞'.repeat(120);
    const flow = { node_name, verdict: 'FORWARDED', l4: { TCP: { destination_port: 80 } }, is_reply: true };
    const log = `${JSON.stringify({ flow })}\n`.repeat(2000);
    expect(await reportOn(store(log))).toMatchObject({ nodes: [node_name], records: 2000, skipped: 0 });
  });

  test('names a gzip that ends early, and keeps what it has', async () => {
    const whole = gzipSync(EXAMPLE_LOG.repeat(200), { level: 0 });
    const cut = await reportOn(whole.subarray(0, -100));
    expect(cut.records).toBe(200 * LINES.length - 1);
    expect(cut.notes.join()).toMatch(/gzip data of .+ ends early/);
    expect(await reportOn(Buffer.concat([whole, whole]))).toMatchObject({
      records: 400 * LINES.length,
      cutLogs: [],
    });
  });

  test('NULs may end a gzip, and data behind them is not dropped in silence', async () => {
    const member = gzipSync(EXAMPLE_LOG);
    for (const size of [1, 512, 2 ** 16 - member.length, 2 ** 16 - member.length - 9, 2 ** 18]) {
      const padded = Buffer.concat([member, Buffer.alloc(size)]);
      expect(await reportOn(padded)).toMatchObject({ records: LINES.length, cutLogs: [] });
      const joined = await reportOn(Buffer.concat([padded, member]));
      expect(joined).toMatchObject({ records: LINES.length, cutLogs: [expect.any(String)] });
    }
  });

  test('an array and a Loki response may be far over the limit on a record', async () => {
    const many = (items) => Array.from({ length: 60 }, () => items).flat();
    const report = await reportOn(JSON.stringify(many(RECORDS)), JSON.stringify(loki(many(ENTRIES))));
    expect(report).toMatchObject({ records: 120 * LINES.length, skipped: 0 });
  });

  test('counts other lines, a cut one and one over the limit, and reports gaps', async () => {
    const huge = JSON.stringify({ flow: { ...RECORDS[0].flow, Summary: 'x'.repeat(2 ** 21) } });
    const gaps = logOf(
      { lost_events: { num_events_lost: '12' } },
      { node_status: { state_change: 'NODE_UNAVAILABLE', node_names: ['node-c'] } },
    );
    const report = await reportOn(`hello\n\n${huge}\n${gaps}${EXAMPLE_LOG}${LINES[0].slice(0, 500)}`);
    expect(report).toMatchObject({ records: LINES.length, skipped: 3, lostEvents: 12 });
    expect(report.notes.join('\n')).toMatch(/lost 12 events[^]*node-c[^]*1 record over the limit of 1 MiB/);
  });

  test.each(
    [
      'bare flows',
      "jq's indented output",
      'an indented array',
      'CRLF behind a byte order mark',
      'Loki',
      "logcli's prefix",
    ].map((name) => [name, FORMS[name]]),
  )('names the file and the line of what it skips first, after %s', async (_, log) => {
    const { notes } = await reportOn(EXAMPLE_LOG, `${log}\nwarning\n${EXAMPLE_LOG}again\n`);
    const line = log.split('\n').length + 1;
    expect(notes.join()).toMatch(new RegExp(`Skipped 2 lines .* first at \\S*1\\.log:${line}\\.`));
  });

  test('Ctrl-C ends a log that is followed, and the report still comes', async () => {
    const child = spawn(process.execPath, [COMMAND, 'flows', '-', '--root', EXAMPLE]);
    // More than a pipe holds, so the command is reading by the time that the write ends.
    await new Promise((done) => child.stdin.write(EXAMPLE_LOG + '\n'.repeat(2 ** 20), done));
    child.kill('SIGINT');
    const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    expect(stdout).toContain(`Read ${LINES.length} records`);
    expect(stdout).toContain('Ctrl-C ended the log');
    expect(status).toBe(1);
  });
});

describe('a log that allows no answer', () => {
  const without = (mask) => logOf(RECORDS.map(({ flow }) => ({ flow: { ...flow, ...mask } })));
  const damaged = gzipSync(EXAMPLE_LOG).fill(255, 12, 40);
  test.each(
    [
      [
        'Mar  1 09:00:00.000: a/x:40000 (ID:1) -> b/y:80 (ID:2) to-endpoint FORWARDED (TCP Flags: SYN)\n',
        /text form.*-o jsonpb/,
      ],
      ['', /no flow records.*-o jsonpb/],
      ['rpc error: code = Unavailable\n{"level":"error"}\n', /no flow records in 2 lines/],
      ['{"a":'.repeat(2 ** 19), /limit of 1 MiB/],
      [without({ source: { namespace: 'a', pod_name: 'orders-1' } }), /lack source\.labels: .*field mask/],
      [without({ l4: undefined }), /lack l4/],
      [without({ verdict: undefined }), /lack verdict/],
      [Buffer.from('PK\x03\x04'), /unzip it/],
      [gzipSync(EXAMPLE_LOG).subarray(0, 20), /ends early/],
      [damaged, /gzip data is damaged/],
    ].map(([log, message]) => [message, log]),
  )('%s', async (message, log) => {
    expect(await flows(log)).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test.each([
    ['missing.log', /ENOENT/],
    ['.', /name the logs in it/],
  ])('the path %s', async (path, message) => {
    const result = await servicegrant(['flows', path, '--root', EXAMPLE], { cwd: temporaryDirectory() });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  test('too many distinct calls', async () => {
    const [one, other] = ['a', 'b'].map((name) => ({
      endpoint: { labels: pod('n', name).endpoint.labels.slice(0, 1) },
    }));
    const scan = Array.from({ length: MAX_CALLS + 1 }, (_, index) => {
      const { verdict, l4, source, destination } = packet(
        ...(index % 2 ? [one, other] : [other, one]),
        1 + (index >> 1),
      ).flow;
      return { verdict, l4, source, destination };
    });
    expect(await flows(logOf(scan))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/--namespace/),
    });
  });
});
