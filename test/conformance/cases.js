import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import {
  approval,
  ceiling,
  entry,
  environment,
  grant,
  INTAKE,
  ORDERS,
  settings,
} from '../support/documents.js';

export const NOW = '2027-01-01T00:00:00Z';

/** Who refuses each reason in the cluster. The rest is admitted. */
export const ENFORCED_BY = {
  native: [
    'InvalidSpec',
    'NamespaceDenied',
    'TeamDenied',
    'ServiceDenied',
    'GrantDenied',
    'KindDenied',
    'PortDenied',
    'StageDenied',
    'HttpRequired',
    'LifetimeExceeded',
  ],
  kyverno: ['RegulatedTier', 'NamespaceConflict'],
};

function parentOf(document, path) {
  const keys = path.replace(/^network/, 'spec.capability.network').split('.');
  const last = keys.pop();
  return [keys.reduce((parent, key) => parent[key], document), last];
}

function buildGrant({ set = {}, unset = [] }) {
  const document = grant();
  for (const [path, value] of Object.entries(set)) {
    const [parent, key] = parentOf(document, path);
    parent[key] = value;
  }
  for (const path of unset) {
    const [parent, key] = parentOf(document, path);
    Reflect.deleteProperty(parent, key);
  }
  return document;
}

function buildEnvironments({ spec }, { subject: subjectFields, target: targetFields } = {}, isWellFormed) {
  const [subject, target] = isWellFormed
    ? [spec.subject, spec.target].map((party) =>
        [party.team, party.product, party.stage, party.service].join('/'),
      )
    : [ORDERS, INTAKE];
  const idOf = (service) => service.split('/').slice(0, 3).join('/');
  const services = [subject, target].map((service) => service.split('/')[3]);
  const consumer = environment(idOf(subject), { services, dependencies: [target], ...subjectFields });
  if (targetFields === 'absent' || idOf(subject) === idOf(target)) return [consumer];
  return [consumer, environment(idOf(target), { services, ...targetFields })];
}

/** The README's two parties, in namespaces that follow no template. */
function buildEntries({ subject, target, others = [] }) {
  const build = (defaults, fields) => {
    if (fields === 'absent') return [];
    const { name, id, approvals, ...spec } = { ...defaults, ...fields };
    return [
      entry(name, id, { ...spec, approvals: Array.isArray(approvals) ? approvals.map(approval) : approvals }),
    ];
  };
  return [
    ...build({ name: 'shop', id: 'alpha/shop/dev', services: { orders: {} } }, subject),
    ...build({ name: 'shipping', id: 'bravo/dispatch/dev', services: { intake: {} } }, target),
    ...others.flatMap((fields) => build({}, fields)),
  ];
}

function build({ why, given, expect }) {
  const document = buildGrant(given);
  const hasEnvironments = given.environments !== 'none';
  const { others = [] } = given.environments ?? {};
  return {
    why,
    given,
    expected: expect,
    now: given.now ?? NOW,
    grant: document,
    settings: settings({
      ...(hasEnvironments && { environments: {} }),
      ...(given.catalog && { catalog: true }),
      ...given.settings,
    }),
    ceilings: (given.ceilings ?? []).map((spec, index) => ceiling(spec, `ceiling-${index}`)),
    environments: [
      ...(hasEnvironments
        ? buildEnvironments(document, given.environments, expect.refused !== 'InvalidSpec')
        : []),
      ...others.map(({ id, ...fields }) => environment(id, fields)),
    ],
    entries: given.catalog ? buildEntries(given.catalog) : [],
    needsPlatform: Boolean(given.settings ?? given.ceilings ?? given.environments ?? given.catalog),
  };
}

const directory = join(import.meta.dirname, 'cases');

export const allCases = readdirSync(directory)
  .filter((name) => name.endsWith('.yaml'))
  .flatMap((name) => parse(readFileSync(join(directory, name), 'utf8'), { merge: true, maxAliasCount: -1 }))
  .map(build);

/** Those that a cluster can hold. Admission refuses a malformed entry, so only the function and the gate meet one. */
export const cases = allCases.filter(({ given }) => !given.malformedEntry);
