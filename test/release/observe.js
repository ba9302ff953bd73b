// What is pinned of each result. The recorder and the test both look through these functions.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Capability, Ready, Severity } from '@crossplane-org/function-sdk-typescript';
import { temporaryDirectory, writeTree } from '../support/files.js';
import { conditionOf, policiesOf, reconcile, requestFor } from '../support/server.js';
import { DIRECTORIES, NOW } from './scenarios.js';

// Sentences for people, which may be reworded.
const WORDING = new Set(['message', 'notes', 'ask', 'hubble']);

function filesUnder(root) {
  return readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(root, join(parentPath, name)));
}

function withoutWording(key, value) {
  if (!WORDING.has(key) || value === null) return value;
  return Array.isArray(value) ? '<list>' : `<${typeof value}>`;
}

/** `servicegrant(args, options)` runs the build in question. */
export async function observeCommand(servicegrant, { args, input, pin }) {
  const cwd = temporaryDirectory();
  for (const name of new Set(args.map((arg) => arg.split('/')[0]))) {
    if (Object.hasOwn(DIRECTORIES, name)) writeTree(DIRECTORIES[name], join(cwd, name));
  }
  const before = filesUnder(cwd);
  const { status, stdout } = await servicegrant([...args, '--now', NOW], { cwd, input });
  if (pin === 'bytes') return { status, stdout };
  if (pin === 'json') return { status, json: JSON.parse(stdout, withoutWording) };
  if (pin === 'header') return { status, header: stdout.split('\n')[0].split(',') };
  if (pin === 'status') return { status };
  const written = filesUnder(cwd).filter((path) => !before.includes(path));
  return { status, files: written.sort().map((path) => [path, readFileSync(join(cwd, path), 'utf8')]) };
}

/** Each flag, with `=` if it takes a value, and each of its choices as `--flag=choice`. */
export function flagsIn(help) {
  const options = help.split('Options:\n')[1].split('\n\n')[0];
  return options.split(/^ {2}(?=-)/m).flatMap((option) => {
    const [term] = option.split(/ {2}|\n/);
    const names = term.match(/(?<![\w<-])--?[\w-]+/g) ?? [];
    const choices = /choices:((?:\s+"[^"]+",?)+)/.exec(option)?.[1].match(/[\w-]+/g) ?? [];
    return [
      ...names.map((name) => (term.includes('<') ? `${name}=` : name)),
      ...choices.map((choice) => `${names.at(-1)}=${choice}`),
    ];
  });
}

export async function observeRequest(connection, { composite, objects, dialect, loose = [], ...rest }) {
  const request = requestFor(composite, rest);
  if (dialect !== 'extra') {
    request.meta.capabilities = [
      Capability.CAPABILITY_CAPABILITIES,
      Capability.CAPABILITY_REQUIRED_RESOURCES,
    ];
  }
  const { last } = await reconcile(connection, request, objects, dialect);
  const conditions = last.conditions
    .filter(({ type }) => !loose.includes(type))
    .map(({ type }) => [type, conditionOf(last, type)])
    .map(([type, { status, reason }]) => [type, { status, reason }]);
  const { composite: desired, resources = {} } = last.desired ?? {};
  return {
    policies: policiesOf(last),
    readyPolicies: Object.keys(resources)
      .filter((key) => resources[key].ready === Ready.READY_TRUE)
      .sort(),
    ...(!loose.includes('ready') && { ready: Ready[desired?.ready ?? Ready.READY_UNSPECIFIED] }),
    fatal: last.results.some(({ severity }) => severity === Severity.SEVERITY_FATAL),
    conditions: Object.fromEntries(conditions),
    status: desired?.resource?.status ?? {},
  };
}
