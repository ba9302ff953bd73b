import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { run } from '../support/command.js';
import { parseStream, temporaryDirectory, writeTree } from '../support/files.js';
import { git } from '../support/git.js';
import { PROJECT } from '../support/paths.js';

export const REPOSITORY = 'example/gitops';
export const BOT = { login: 'github-actions[bot]', type: 'Bot' };
export const [ACTION] = parseStream(readFileSync(join(PROJECT, 'action.yml'), 'utf8'));
const TOKEN = 'workflow-token';

/** Stands in for GitHub's API, with the comments of pull request 1. */
export async function startApi({ comments = [], isReadOnly = false } = {}) {
  const answer = ({ method, url, headers }, content) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const route = `${method} ${pathname.replace(`/repos/${REPOSITORY}/issues`, '')}`;
    if (headers.authorization !== `Bearer ${TOKEN}`) return [401];
    if (route === 'GET /1/comments') {
      const [size, page] = ['per_page', 'page'].map((name) => Number(searchParams.get(name)));
      return [200, comments.slice(size * (page - 1), size * page)];
    }
    if (method === 'GET' || isReadOnly) return [403];
    const { body } = JSON.parse(content);
    if (body.length > 65_536) return [422];
    if (route === 'POST /1/comments') return [201, comments.push({ id: comments.length, user: BOT, body })];
    const comment = comments.find(({ id }) => route === `PATCH /comments/${id}`);
    return comment ? [200, Object.assign(comment, { body })] : [404];
  };
  const server = createServer(async (request, response) => {
    const [status, body = {}] = answer(request, await text(request));
    response.writeHead(status).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, comments, stop: () => server.close() };
}

/** The expressions in action.yml read the same as JavaScript, but for a hyphen in a name. */
function expand(value, contexts) {
  return String(value).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => {
    const code = expression.replace(/inputs\.([\w-]+)/g, "inputs['$1']");
    return new Function(...Object.keys(contexts), `return ${code}`)(...Object.values(contexts));
  });
}

export function runStep(step, contexts, { cwd, env }) {
  const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value, contexts)]);
  return run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
    cwd: expand(step['working-directory'] ?? cwd, contexts),
    env: { ...env, ...Object.fromEntries(own) },
  });
}

/** Runs the steps of the action, already built at `actionPath`, on `commit` of the repository at `origin`. */
export async function runAction({ actionPath, origin, commit, name, event, api, inputs = {}, before }) {
  const github = { event_name: name, action_path: actionPath, token: TOKEN };
  const defaults = Object.entries(ACTION.inputs).map(([key, input]) => [
    key,
    expand(input.default, { github }),
  ]);
  const contexts = { github, inputs: { ...Object.fromEntries(defaults), ...inputs }, steps: {} };
  const workspace = temporaryDirectory();
  await before?.(workspace);
  const runner = writeTree({ 'event.json': JSON.stringify(event), 'summary.md': '' });
  const env = {
    GITHUB_ACTION_PATH: actionPath,
    GITHUB_API_URL: api.url,
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: join(runner, 'event.json'),
    GITHUB_REPOSITORY: REPOSITORY,
    GITHUB_WORKSPACE: workspace,
    GITHUB_OUTPUT: join(runner, 'output'),
    RUNNER_TEMP: runner,
    GITHUB_STEP_SUMMARY: join(runner, 'summary.md'),
  };

  let result;
  const uploads = [];
  for (const step of ACTION.runs.steps) {
    // With no condition, a step runs only while all others have passed.
    const isDue = step.if
      ? expand(step.if, { ...contexts, cancelled: () => false }) === 'true'
      : !result?.status;
    if (!isDue) continue;
    if (step.uses?.startsWith('actions/checkout@')) {
      const depth = expand(step.with['fetch-depth'], contexts);
      const directory = join(workspace, step.with.path ?? '');
      rmSync(directory, { recursive: true, force: true });
      mkdirSync(directory);
      await git(directory, 'init', '--quiet');
      await git(
        directory,
        'fetch',
        '--quiet',
        ...(depth === '0' ? [] : ['--depth', depth]),
        `file://${origin}`,
        commit,
      );
      await git(directory, 'checkout', '--quiet', commit);
    } else if (step.uses?.includes('/upload-sarif@')) {
      uploads.push(JSON.parse(readFileSync(expand(step.with.sarif_file, contexts), 'utf8')));
    } else if (step.run && step.name !== 'Build') {
      writeFileSync(env.GITHUB_OUTPUT, '');
      result = await runStep(step, contexts, { cwd: workspace, env });
      const outputs = [...readFileSync(env.GITHUB_OUTPUT, 'utf8').matchAll(/^(\w+)=(.*)$/gm)].map((match) =>
        match.slice(1),
      );
      contexts.steps[step.id] = { outputs: { sarif: '', ...Object.fromEntries(outputs) } };
    }
  }
  return { ...result, workspace, uploads, summary: readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8') };
}
