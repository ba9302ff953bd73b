// What is pinned of each result. The recorder and the test both look through these functions.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Capability, Ready, Severity } from '@crossplane-org/function-sdk-typescript';
import { parse } from 'yaml';
import { parseStream, temporaryDirectory, writeTree } from '../support/files.js';
import { conditionOf, policiesOf, requestFor, withAnswers } from '../support/server.js';
import { NOW } from './scenarios/helpers.js';

// Sentences for people, which may be reworded.
const WORDING = new Set(['message', 'notes', 'ask', 'hubble', 'dependsOn', 'doubts']);
// Crossplane's own limit on the calls of one reconcile.
const MAX_CALLS = 5;

function filesUnder(root) {
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(root, join(parentPath, name)));
  return new Map(paths.sort().map((path) => [path, readFileSync(join(root, path), 'utf8')]));
}

function withoutWording(key, value) {
  if (!WORDING.has(key) || value === null) return value;
  return Array.isArray(value) ? '<list>' : `<${typeof value}>`;
}

export function jsonWithoutWording(text) {
  // The `text` of a suggested catalog entry is YAML, whose layout and comments may change.
  return JSON.parse(text, (key, value) => (key === 'text' ? parse(value) : withoutWording(key, value)));
}

function sarifWithoutWording(text) {
  const { version, runs } = JSON.parse(text);
  return {
    version,
    runs: runs.map(({ tool: { driver }, results }) => ({
      tool: driver.name,
      results: results.map(({ ruleId, ruleIndex, level, locations, message }) => ({
        ruleId,
        indexedRule: driver.rules[ruleIndex].id,
        level,
        locations,
        message: `<${typeof message.text}>`,
      })),
    })),
  };
}

// A tag follows the version, unless the settings name one.
const withoutOwnTag = (image) => image.replace(/:v0\.[\w.-]+$/, '');
const servedKind = ({ spec: { group, names, scope, versions } }) => ({
  group,
  kind: names.kind,
  plural: names.plural,
  scope,
  versions: Object.fromEntries(versions.map(({ name, served }) => [name, served])),
});

/** What others rely on in an installed object, beside its name. */
const INSTALLED_FIELDS = {
  CustomResourceDefinition: servedKind,
  CompositeResourceDefinition: servedKind,
  Composition: ({ spec }) => spec,
  Function: ({ spec }) => ({ ...spec, package: withoutOwnTag(spec.package) }),
  ValidatingAdmissionPolicyBinding: ({ spec }) => ({
    policy: spec.policyName,
    actions: spec.validationActions,
  }),
  ValidatingPolicy: ({ spec }) => ({ actions: spec.validationActions }),
  ClusterRoleBinding: ({ roleRef, subjects }) => ({ roleRef, subjects }),
  CronJob: ({ spec }) => {
    const { serviceAccountName, imagePullSecrets, containers } = spec.jobTemplate.spec.template.spec;
    const image = withoutOwnTag(containers[0].image);
    return { schedule: spec.schedule, serviceAccountName, imagePullSecrets, image };
  },
};

function installationIn(text) {
  const objects = parseStream(text).map((object) => [
    [object.kind, object.metadata.namespace, object.metadata.name].filter(Boolean).join('/'),
    INSTALLED_FIELDS[object.kind]?.(object) ?? {},
  ]);
  return Object.fromEntries(objects);
}

const documentsIn = (written) => written.map(([path, text]) => [path, parseStream(text)]);

/** A grant's reason that the command made up is wording too. */
function withoutReasons(documents) {
  for (const { spec } of documents.flatMap(([, each]) => each)) if (spec?.reason) spec.reason = '<string>';
  return documents;
}

/** What a scenario can pin beside the exit status. `written` holds the files that are new or changed. */
const PINS = {
  status: () => ({}),
  bytes: ({ stdout }) => ({ stdout }),
  json: ({ stdout }) => ({ json: jsonWithoutWording(stdout) }),
  header: ({ stdout }) => ({ header: stdout.split('\n')[0].split(',') }),
  sarif: ({ stdout }) => ({ sarif: sarifWithoutWording(stdout) }),
  annotations: ({ stdout }) => ({ annotations: stdout.match(/^::\w+ .*?::/gm) }),
  installation: ({ stdout }) => ({ installation: installationIn(stdout) }),
  // A picture or a page may look different, but keeps its format and what it shows.
  names: ({ stdout, names }) => ({
    format: /<!doctype html>|<svg|^digraph|^flowchart/m.exec(stdout)?.[0],
    names: names.filter((name) => stdout.includes(name)),
  }),
  files: ({ written }) => ({ files: written }),
  documents: ({ written }) => ({ documents: documentsIn(written) }),
  drafts: ({ written }) => ({ documents: withoutReasons(documentsIn(written)) }),
};

/** `servicegrant(args, options)` runs the build in question, beside those `directories` that `args` name. */
export async function observeCommand(servicegrant, directories, { args, input, pin, names }) {
  const cwd = temporaryDirectory();
  for (const name of new Set(args.map((arg) => arg.split('=').at(-1).split('/')[0]))) {
    if (Object.hasOwn(directories, name)) writeTree(directories[name], join(cwd, name));
  }
  const before = filesUnder(cwd);
  const clock = args[0] === 'manifests' ? [] : ['--now', NOW];
  const { status, stdout } = await servicegrant([...args, ...clock], { cwd, input });
  const written = [...filesUnder(cwd)].filter(([path, text]) => before.get(path) !== text);
  return Object.assign({ status }, ...[pin].flat().map((each) => PINS[each]({ stdout, written, names })));
}

/** Calls until the function asks for nothing new, as Crossplane does. */
async function reconcile(connection, request, { objects, dialect, isServed }) {
  let response = await connection.call(request);
  for (let calls = 1; response.requirements && calls < MAX_CALLS; calls += 1) {
    const { requirements } = response;
    const next = withAnswers(request, response, objects, dialect);
    const schema = { openapiV3: isServed ? { type: 'object' } : {} };
    response = await connection.call({
      ...next,
      requiredResources: { ...next.requiredResources, ...request.requiredResources },
      requiredSchemas: Object.fromEntries(Object.keys(requirements.schemas).map((key) => [key, schema])),
    });
    if (isDeepStrictEqual(response.requirements, requirements)) break;
  }
  return response;
}

/**
 * `objects` is what the cluster holds, and `sent` what the Composition has Crossplane send unasked. With
 * `isServed`, Crossplane can say whether it serves a kind. `loose` names results that are not pinned.
 */
export async function observeRequest(connection, scenario) {
  const { composite, objects = [], sent = {}, dialect, isServed, loose = [], ...rest } = scenario;
  const request = requestFor(composite, rest);
  request.requiredResources = Object.fromEntries(
    Object.entries(sent).map(([key, items]) => [key, { items: items.map((resource) => ({ resource })) }]),
  );
  if (dialect !== 'extra') {
    request.meta.capabilities = [
      Capability.CAPABILITY_CAPABILITIES,
      Capability.CAPABILITY_REQUIRED_RESOURCES,
      ...(isServed === undefined ? [] : [Capability.CAPABILITY_REQUIRED_SCHEMAS]),
    ];
  }
  const last = await reconcile(connection, request, { objects, dialect, isServed });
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

/** A reconcile with the settings that a Composition holds. */
export function observeComposition(connection, composition, scenario) {
  return observeRequest(connection, { ...scenario, input: composition.spec.pipeline[0].input });
}
