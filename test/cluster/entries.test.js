// Catalog entries on the real API server, which must take exactly those that the gate and the function read.
import { describe, expect, test } from 'vitest';
import { MAX_APPROVALS } from '../../src/api/approval.ts';
import {
  formerLabel,
  MAX_POD_LABELS,
  MAX_SERVICES,
  ownerLabel,
  readCatalogEntry,
} from '../../src/api/catalog.ts';
import { cases } from '../conformance/cases.js';
import { CROSSPLANE, GITOPS } from '../support/cluster-objects.js';
import { API_VERSION, entry as catalogEntry } from '../support/documents.js';
import { yamlOf } from '../support/files.js';
import { eventually } from '../support/processes.js';
import { AS_GITOPS, useInstalledCluster, verdictOf } from './installed.js';

const cluster = useInstalledCluster();
const ENTRIES = `/apis/${API_VERSION}/servicenamespaces`;
const OWNED = catalogEntry('payments-prod', 'payments/cards/prod');
const OWNER = OWNED.metadata.labels;

const entry = (spec, metadata) => ({ ...OWNED, metadata: { ...OWNED.metadata, ...metadata }, spec });
const withForm = (api) => entry({ services: { api } });
const mapOf = (size, prefix, value) =>
  Object.fromEntries(Array.from({ length: size }, (_, index) => [`${prefix}${index}`, value]));
const create = (body, as = GITOPS) =>
  cluster.api('POST', `${ENTRIES}?dryRun=All&fieldValidation=Ignore`, { body, as });

/** The function reads past a fault in an approval or a former label, but the gate fails it. */
function isReadable(document) {
  const { ok, value } = readCatalogEntry(document, API_VERSION.split('/')[0]);
  return ok && value.faults.length === 0;
}

describe('shape', () => {
  const services = {
    api: { podLabels: { 'app.kubernetes.io/name': 'payment', canary: '' } },
    worker: {},
    any: { allPods: true },
    gateway: { entity: 'ingress' },
    nodes: { entity: 'nodes' },
    cards: { hosts: ['api.example.com', '*.example.net'] },
    bank: { cidrs: ['198.51.100.0/24', '2001:db8::/48'] },
    job: { serviceAccount: 'job', podLabels: { app: 'job' }, cluster: 'dr' },
  };
  const fullest = { podLabels: mapOf(MAX_POD_LABELS, 'app.kubernetes.io/label-', 'value') };
  const approval = {
    subject: 'shop/storefront/prod/orders',
    target: 'payments/cards/prod/api',
    ports: [8443],
    until: '2099-06-30',
    because: 'Review 14',
  };
  const withApproval = (fields) => entry({ approvals: [approval, { ...approval, ...fields }] });
  const approvals = (length) => Array.from({ length }, (_, index) => ({ ...approval, ports: [1 + index] }));
  const withFormer = (parts) => {
    const labels = Object.entries(parts).map(([key, value]) => [formerLabel(key), value]);
    return entry({}, { labels: { ...OWNER, ...Object.fromEntries(labels) } });
  };

  test.for([
    ['no services', entry({})],
    ['every form', entry({ tier: 'pci', allStages: true, services })],
    ['the longest label prefix', withForm({ podLabels: { [`${'a'.repeat(253)}/app`]: 'api' } })],
    ['the most services and labels', entry({ services: mapOf(MAX_SERVICES, 'service-', fullest) })],
    ['a former name', withFormer({ team: 'bank', product: 'cards', stage: 'prod' })],
    ['an approval of UDP, to the second', withApproval({ protocol: 'UDP', until: '2099-06-30T12:00:00Z' })],
    ['the most approvals', entry({ approvals: approvals(MAX_APPROVALS) })],
    [
      'the most of everything',
      entry({ services: mapOf(MAX_SERVICES, 'service-', fullest), approvals: approvals(MAX_APPROVALS) }),
    ],
  ])('%s is stored as written', async ([, document]) => {
    expect(isReadable(document)).toBe(true);
    const answer = await create(document);
    expect(verdictOf(answer)).toBe('admitted');
    expect(answer.body.spec).toEqual(document.spec);
  });

  test.for([
    ['a URL', withForm({ hosts: ['https://example.com'] }), 'hosts'],
    ['a wide wildcard', withForm({ hosts: ['*.com'] }), 'hosts'],
    ['no hosts', withForm({ hosts: [] }), 'hosts'],
    ['a bare address', withForm({ cidrs: ['198.51.100.7'] }), 'cidrs'],
    ['the metadata service', withForm({ cidrs: ['169.254.169.254/32'] }), 'cidrs'],
    ['every address', withForm({ cidrs: ['0.0.0.0/0'] }), 'cidrs'],
    ['a host in a cluster', withForm({ hosts: ['example.com'], cluster: 'dr' }), 'cluster'],
    ['an account of every pod', withForm({ allPods: true, serviceAccount: 'job' }), 'serviceAccount'],
    ['no labels', entry({}, { labels: undefined }), ownerLabel('team')],
    ['an empty stage', entry({}, { labels: { ...OWNER, [ownerLabel('stage')]: '' } }), ownerLabel('stage')],
    [
      'a capital',
      entry({}, { labels: { ...OWNER, [ownerLabel('product')]: 'Cards' } }),
      ownerLabel('product'),
    ],
    ['a name that no namespace has', entry({}, { name: 'payments.prod' }), 'metadata.name'],
    ['a long name', entry({}, { name: 'a'.repeat(64) }), 'metadata.name'],
    ['no spec', entry(undefined), 'spec'],
    ['a tier beside spec', { ...entry({}), tier: 'pci' }, 'InvalidSpec: tier is unknown'],
    ['a misspelt tier', entry({ teir: 'pci' }), 'InvalidSpec: spec.teir'],
    ['a null tier', entry({ tier: null }), 'InvalidSpec: spec.tier'],
    ['null services', entry({ services: null }), 'InvalidSpec: spec.services'],
    ['a null service', withForm(null), 'InvalidSpec: spec.services.api is empty'],
    ['a bad service name', entry({ services: { API: {} } }), 'spec.services'],
    ['too many services', entry({ services: mapOf(MAX_SERVICES + 1, 's', {}) }), 'spec.services'],
    ['a misspelt form', withForm({ podlabels: { app: 'api' } }), 'InvalidSpec: spec.services.*.podlabels'],
    ['null podLabels', withForm({ podLabels: null }), 'InvalidSpec: spec.services.*.podLabels'],
    ['empty podLabels', withForm({ podLabels: {} }), 'allPods: true'],
    ['a null label', withForm({ podLabels: { app: 'api', role: null } }), 'podLabels.role is empty'],
    ['a bad label key', withForm({ podLabels: { 'k8s:app': 'api' } }), 'key that is not valid'],
    [
      'a long label prefix',
      withForm({ podLabels: { [`${'a'.repeat(254)}/app`]: 'api' } }),
      'key that is not valid',
    ],
    ['a bad label value', withForm({ podLabels: { app: '*' } }), 'podLabels.app'],
    ['a label that Cilium drops', withForm({ podLabels: { 'pod-template-hash': 'a' } }), 'Cilium drops'],
    ['two forms', withForm({ allPods: true, entity: 'ingress' }), 'keep one'],
    ['allPods: false', withForm({ allPods: false }), 'can only be true'],
    ['another entity', withForm({ entity: 'all' }), 'entity'],
    ['a former team alone', withFormer({ team: 'bank' }), formerLabel('product')],
    ['no former team', withFormer({ product: 'cards', stage: 'prod' }), formerLabel('team')],
    [
      'an empty former stage',
      withFormer({ team: 'bank', product: 'cards', stage: '' }),
      formerLabel('stage'),
    ],
    ['an approval of a team', withApproval({ subject: 'shop' }), 'approvals[1].subject'],
    ['an approval of a wildcard', withApproval({ target: 'payments/cards/prod/*' }), 'approvals[1].target'],
    ['an approval of no port', withApproval({ ports: [] }), 'approvals[1].ports'],
    ['an approval of port 0', withApproval({ ports: [0] }), 'approvals[1].ports'],
    ['an approval of SCTP', withApproval({ protocol: 'SCTP' }), 'approvals[1].protocol'],
    ['an approval with a null protocol', withApproval({ protocol: null }), 'approvals[].protocol'],
    ['an approval with no end', withApproval({ until: undefined }), 'approvals[1].until'],
    ['an approval until no real day', withApproval({ until: '2099-02-30' }), 'approvals[1].until'],
    ['an approval with a blank reason', withApproval({ because: ' ' }), 'approvals[1].because'],
    ['an approval with routes', withApproval({ http: [] }), 'approvals[].http'],
    ['null approvals', entry({ approvals: null }), 'spec.approvals'],
    ['too many approvals', entry({ approvals: approvals(MAX_APPROVALS + 1) }), 'spec.approvals'],
  ])('%s is refused', async ([, document, says]) => {
    expect(isReadable(document)).toBe(false);
    const answer = await create(document);
    expect(['schema', 'catalog-shape']).toContain(verdictOf(answer));
    expect(answer.body.message).toContain(says);
  });

  test('each entry of the conformance cases is admitted just when it can be read', async () => {
    const entries = cases.flatMap((each) => each.entries);
    const admitted = await Promise.all(
      entries.map(async (body) => verdictOf(await create(body)) === 'admitted'),
    );
    expect(admitted).toEqual(entries.map(isReadable));
    expect(admitted).toContain(true);
  });

  test.for([[[]], [['--server-side']]])('an emptied label does not widen a live entry %j', async ([args]) => {
    const apply = (role) =>
      cluster.tryKubectl(
        ['apply', ...AS_GITOPS, ...args, '-f', '-'],
        yamlOf(
          entry({ services: { api: { podLabels: { app: 'api', role } } } }, { name: `live-${args.length}` }),
        ),
      );
    expect(await apply('server')).toMatchObject({ status: 0 });
    expect(await apply(null)).toMatchObject({ status: 1, stderr: expect.stringMatching(/role is empty/) });
  });
});

describe('writers', () => {
  test('nobody else creates an entry, or changes its pods or its owner', async () => {
    await cluster.must('POST', ENTRIES, { body: entry({ tier: 'pci' }, { name: 'owned' }), as: GITOPS });
    for (const as of ['cluster-admin', CROSSPLANE]) {
      expect(verdictOf(await create(entry({}), as))).toBe('catalog-writers');
      for (const body of [
        { spec: { tier: null } },
        { metadata: { labels: { [ownerLabel('team')]: 'web' } } },
      ])
        expect(verdictOf(await cluster.api('PATCH', `${ENTRIES}/owned`, { body, as }))).toBe(
          'catalog-writers',
        );
    }
  });

  test('the garbage collector finishes a deletion in the foreground', async () => {
    await cluster.must('POST', ENTRIES, { body: entry({}, { name: 'pruned' }), as: GITOPS });
    await cluster.must('DELETE', `${ENTRIES}/pruned?propagationPolicy=Foreground`, { as: GITOPS });
    await eventually(async () => expect((await cluster.api('GET', `${ENTRIES}/pruned`)).code).toBe(404));
  });
});

test('kubectl lists an entry with its owner and tier', async () => {
  await cluster.must('POST', ENTRIES, { body: entry({ tier: 'pci' }, { name: 'listed' }), as: GITOPS });
  const row = await cluster.kubectl(['get', 'servicenamespace', 'listed', '--no-headers']);
  expect(row.trim().split(/\s+/)).toEqual(['listed', 'payments', 'cards', 'prod', 'pci']);
});
