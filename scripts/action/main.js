// The step Check of action.yml. It is plain JavaScript, because a loader would read the pull request's tsconfig.json.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { findBase } from './base.js';
import { keepComment } from './comment.js';
import { copyRenderedFiles, inCheckout } from './workspace.js';

const COMMAND = join(import.meta.dirname, '../../dist/servicegrant.js');
const WORKSPACE = variable('GITHUB_WORKSPACE');
const NEWS = /^### (?!(No access changes|This change cuts no observed call)$)/m;

/** @param {string} name */
function variable(name) {
  return process.env[name]?.trim() ?? '';
}

/** @param {string} input */
function isOn(input) {
  const value = variable(`INPUT_${input.toUpperCase()}`).toLowerCase();
  if (value !== 'true' && value !== 'false') throw new Error(`the input ${input} must be true or false`);
  return value === 'true';
}

/** @param {string} input */
function repeatedOption(input) {
  const lines = variable(`INPUT_${input.toUpperCase()}`).split('\n');
  return lines
    .filter((line) => line.trim() !== '')
    .map(
      (line) => `--${input}=${line.trim().replace(/(?<=^|=)\/.*/, (path) => inCheckout(WORKSPACE, path))}`,
    );
}

/**
 * @param {string[]} args
 * @param {'inherit' | 'ignore'} [stderr]
 */
function servicegrant(args, stderr = 'inherit') {
  const stdio = /** @type {const} */ (['ignore', 'pipe', stderr]);
  return spawnSync(process.execPath, [COMMAND, ...args], {
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: [...stdio],
  });
}

/**
 * A base with a broken ceiling has no diff, which must not block the change that repairs it.
 * @param {string} base
 * @param {string} root
 * @param {string[]} sources
 */
function describeAccess(base, root, sources) {
  const { status, stdout } = servicegrant(['diff', base, root, ...sources, '--format=markdown']);
  if (status !== 0)
    return { text: "The change in access cannot be shown. The job's log says why.\n", isNews: true };
  return { text: stdout, isNews: NEWS.test(stdout) };
}

/**
 * @param {import('./base.js').PullRequest} pullRequest
 * @param {string} root
 * @param {ReturnType<typeof describeAccess>} access
 */
async function comment({ number, head }, root, { text, isNews }) {
  const repository = variable('GITHUB_REPOSITORY');
  if (head.repo?.full_name !== repository)
    return console.log(
      "::notice::A fork's token cannot comment, so the change in access is in the job summary.",
    );
  await keepComment(
    { api: variable('GITHUB_API_URL'), repository, number, token: variable('INPUT_TOKEN') },
    {
      marker: `<!-- servicegrant ${encodeURIComponent(relative('.', root) || '.')} -->`,
      text: `${text}\nAs of ${head.sha}.\n`,
      isWorthAdding: isNews,
    },
  ).catch((/** @type {Error} */ { message }) =>
    console.log(
      `::warning::The comment is not up to date (${message}). Give the job pull-requests: write, or read the job summary.`,
    ),
  );
}

async function main() {
  /** @type {import('./base.js').Event} */
  const event = JSON.parse(readFileSync(variable('GITHUB_EVENT_PATH'), 'utf8'));
  const base = findBase(variable('GITHUB_EVENT_NAME'), event);
  copyRenderedFiles(WORKSPACE);
  const root = resolve(inCheckout(WORKSPACE, variable('INPUT_ROOT')));
  const mayComment = isOn('comment');
  const sources = ['policies', 'workloads'].flatMap(repeatedOption);
  const check = [
    ...['check', root, `--now=${new Date().toISOString()}`],
    ...(base === undefined ? [] : [`--base=${base}`]),
    ...(isOn('strict') ? ['--strict'] : []),
    ...sources,
  ];

  const { status, stdout } = servicegrant([...check, '--format=github']);
  process.stdout.write(stdout);
  process.exitCode = status ?? 1;

  if (variable('INPUT_SARIF_FILE') !== '') {
    const sarifFile = resolve(WORKSPACE, variable('INPUT_SARIF_FILE'));
    const sarif = servicegrant([...check, '--format=sarif'], 'ignore').stdout;
    mkdirSync(dirname(sarifFile), { recursive: true });
    // The pull request may have committed a link, or a log of its own, under this name.
    rmSync(sarifFile, { force: true });
    if (sarif !== '') {
      writeFileSync(sarifFile, sarif);
      appendFileSync(variable('GITHUB_OUTPUT'), `sarif=${sarifFile}\n`);
    }
  }

  if (base === undefined) return;
  const access = describeAccess(base, root, [...sources, ...repeatedOption('flows')]);
  appendFileSync(variable('GITHUB_STEP_SUMMARY'), access.text);
  if (event.pull_request && mayComment) await comment(event.pull_request, root, access);
}

await main().catch((/** @type {Error} */ { message }) => {
  console.log(`::error::${message}`);
  process.exitCode = 2;
});
