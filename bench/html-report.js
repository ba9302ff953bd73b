import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeed } from '../test/support/command.js';
import { git } from '../test/support/git.js';
import { COMMAND } from '../test/support/paths.js';
import { repository } from './commands.js';
import { interleave, report } from './report.js';

const ROUNDS = 5;
const COMMITS = 1000;

/** Adds the grants ten at a time, and then renews each once: 2,000 commits, packed as a clone has them. */
async function commitInSteps(root) {
  const files = readdirSync(join(root, 'grants'), { recursive: true })
    .filter((path) => path.endsWith('.yaml'))
    .map((path) => [`grants/${path}`, readFileSync(join(root, 'grants', path), 'utf8')]);
  const size = files.length / COMMITS;
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commits = ['2998-01-01', '2999-01-01'].flatMap((expiry, pass) =>
    Array.from({ length: COMMITS }, (_, step) => [
      `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1.7e9 + pass * COMMITS + step} +0000\n`,
      data(`Step ${step}`),
      files
        .slice(step * size, (step + 1) * size)
        .map(([path, text]) => `M 100644 inline ${path}\n${data(text.replace('2999-01-01', expiry))}`),
    ]),
  );
  await git(root, 'init', '--quiet', '--initial-branch=main');
  await succeed('git', ['fast-import', '--quiet'], { cwd: root, input: commits.flat(2).join('') });
  await git(root, 'add', '--all');
  await git(root, 'commit', '--quiet', '--message', 'Platform');
}

export async function benchHtmlReport() {
  const root = repository(2000);
  await commitInSteps(root);
  const output = {};
  const seconds = (command) => async () => {
    const startedAt = performance.now();
    output[command] = await succeed(process.execPath, [COMMAND, command, root]);
    return (performance.now() - startedAt) / 1000;
  };
  const took = await interleave({ check: seconds('check'), report: seconds('report') }, ROUNDS);
  if (output.report.match(/"fields":\["spec.expiresAt/g)?.length !== 10_000)
    throw new Error('the report lacks the history of some grants');

  report('report of 10,000 grants with their history / check', took.report / took.check, {
    unit: 'x',
    limit: 2,
    detail: `${took.report.toFixed(2)} s / ${took.check.toFixed(2)} s`,
  });
  report('size of that report', output.report.length / 1e6, { unit: ' MB' });
}
