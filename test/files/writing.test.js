import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apply } from '../../src/repo/files/write.ts';
import { dispatch, shop } from '../gate/check.js';
import { run, servicegrant } from '../support/command.js';
import { grant, INTAKE, layOut, ORDERS } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { temporaryDirectory, writeRepository, writeTree } from '../support/files.js';
import { COMMAND } from '../support/paths.js';

const ONE_LINE = /^error: cannot write [^\n]*\n$/;
const NEW = ['new', ORDERS, INTAKE, '--port', '8080'];

/** Runs the command as the `"$@"` of a shell script. */
const inShell = (script, args, cwd) =>
  run('sh', ['-c', script, 'sh', process.execPath, COMMAND, ...args], { cwd });

function handWrittenPolicies() {
  const policies = Object.values(expectedPair()).map((policy) => ({
    ...policy,
    metadata: { name: 'by-hand', namespace: policy.metadata.namespace },
  }));
  return writeTree({ 'pair.yaml': policies });
}

describe('a new file', () => {
  test('gets its directories, and nothing else is left', () => {
    const root = temporaryDirectory();
    apply(root, [{ path: 'a/b/c.yaml', text: 'text' }]);
    expect(readdirSync(join(root, 'a/b'))).toEqual(['c.yaml']);
    expect(readFileSync(join(root, 'a/b/c.yaml'), 'utf8')).toBe('text');
  });

  test('neither overwrites nor follows a link', () => {
    const root = writeTree({ 'real/old.yaml': 'old' });
    symlinkSync('missing.yaml', join(root, 'real/dangling.yaml'));
    symlinkSync('real', join(root, 'linked'));
    const create = (path) => () => apply(root, [{ path, text: 'new' }]);
    expect(create('real/old.yaml')).toThrow('exists');
    expect(create('real/dangling.yaml')).toThrow('exists');
    expect(create('linked/new.yaml')).toThrow('is a link');
    expect(readdirSync(join(root, 'real')).sort()).toEqual(['dangling.yaml', 'old.yaml']);
    expect(readFileSync(join(root, 'real/old.yaml'), 'utf8')).toBe('old');
  });
});

describe('an edit', () => {
  const edit = (path) => ({ path, text: 'new', replaces: 'old' });
  const textsIn = (root) =>
    Object.fromEntries(readdirSync(root).map((name) => [name, readFileSync(join(root, name), 'utf8')]));

  test.for([0o600, 0o666])('keeps the mode %i, and the encoding', (mode) => {
    const root = temporaryDirectory();
    const path = join(root, 'a.yaml');
    writeFileSync(path, '\ufeffold', 'utf16le');
    chmodSync(path, mode);
    apply(root, [edit('a.yaml')]);
    expect(readFileSync(path, 'utf16le')).toBe('\ufeffnew');
    expect(statSync(path).mode & 0o777).toBe(mode);
    expect(readdirSync(root)).toEqual(['a.yaml']);
  });

  test('refuses a link, and a file that is not there', () => {
    const root = writeTree({ 'a.yaml': 'old' });
    symlinkSync('a.yaml', join(root, 'link.yaml'));
    expect(() => apply(root, [edit('link.yaml')])).toThrow('is a link');
    expect(() => apply(root, [edit('missing.yaml')])).toThrow('ENOENT');
    expect(readFileSync(join(root, 'a.yaml'), 'utf8')).toBe('old');
  });

  test.for([
    ['changed while it was being edited', { 'b.yaml': 'theirs' }, edit('b.yaml')],
    ['is being edited by another command', { 'b.yaml': 'old', '.b.yaml.lock': '' }, edit('b.yaml')],
    ['exists', { 'b.yaml': 'theirs' }, { path: 'b.yaml', text: 'new' }],
  ])('changes no file when the last one %s', ([message, files, last]) => {
    const root = writeTree({ 'a.yaml': 'old', ...files });
    expect(() => apply(root, [edit('a.yaml'), { path: 'new.yaml', text: 'new' }, last])).toThrow(message);
    expect(textsIn(root)).toEqual({ 'a.yaml': 'old', ...files });
  });
});

// A limit on the size of files, in blocks of 512 or 1024 bytes, stands in for the disk.
describe('when the disk fills', () => {
  test.for([
    ['new', 1, () => [...NEW, '--expires', '30d', '--reason', 'x'.repeat(1000)]],
    ['import', 0, () => ['import', handWrittenPolicies(), '--out', '.']],
  ])('%s leaves no file', async ([, blocks, args]) => {
    const root = writeRepository(layOut(shop(), dispatch()));
    const { status, stderr } = await inShell(`ulimit -f ${blocks}; exec "$@"`, args(), root);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(ONE_LINE) });
    expect(readdirSync(join(root, 'grants/bravo'))).toEqual([]);
  });

  test('output that is cut short is a failure', async () => {
    const root = writeRepository(layOut(grant()));
    const { status, stderr } = await inShell('ulimit -f 1; exec "$@" > out.yaml', ['render', 'grants'], root);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(ONE_LINE) });
  });

  test.skipIf(!existsSync('/dev/full'))('graph says so in one line', async () => {
    const { status, stderr } = await inShell(
      'exec "$@" > /dev/full',
      ['graph'],
      writeRepository(layOut(grant())),
    );
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(ONE_LINE) });
  });
});

test('output sent to a file is the same as through a pipe', async () => {
  const cwd = writeRepository(layOut(grant()));
  const { stdout } = await servicegrant(['render', 'grants'], { cwd });
  expect((await inShell('exec "$@" > out.yaml', ['render', 'grants'], cwd)).status).toBe(0);
  expect(readFileSync(join(cwd, 'out.yaml'), 'utf8')).toBe(stdout);
});

test('import succeeds when the reader of both its streams has left', async () => {
  const root = writeRepository(layOut(shop(), dispatch()));
  const child = spawn(process.execPath, [COMMAND, 'import', handWrittenPolicies(), '--out', root]);
  child.stdout.destroy();
  child.stderr.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(readdirSync(join(root, 'grants/bravo'))).toHaveLength(1);
});

test.for([[NEW], [['can-i', ORDERS, INTAKE]]])('--protocol twice is wrong usage: %j', async ([args]) => {
  const cwd = writeRepository({});
  expect(await servicegrant([...args, '--protocol', 'UDP', '--protocol', 'TCP'], { cwd })).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('only once'),
  });
});
