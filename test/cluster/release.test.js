// Stores objects under each release's own manifests, and then upgrades to today's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { jsonWithoutWording, observeComposition, observeRequest } from '../release/observe.js';
import { recorded } from '../release/releases.js';
import * as second from '../release/scenarios/0be5679.js';
import * as first from '../release/scenarios/f09d05c.js';
import { gitops, NOW, words } from '../release/scenarios/helpers.js';
import {
  CEILINGS,
  ciliumCrd,
  compositeCrd,
  CROSSPLANE,
  GITOPS,
  GRANTS,
  namespace,
  POLICIES,
  standIn,
} from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { API_VERSION, ceiling, grant, settings } from '../support/documents.js';
import { parseStream, writeTree, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { create, ENTRIES, namesAt, referenceCrd, REFERENCES } from '../support/planted.js';
import { eventually } from '../support/processes.js';
import { connect, startServer } from '../support/server.js';

const SETTINGS = '/apis/servicegrant.fn.crossplane.io/v1beta1/settings';
const readManifests = (path) => parseStream(readFileSync(join(PROJECT, path), 'utf8'));
const isXrd = ({ kind }) => kind === 'CompositeResourceDefinition';
let server, connection;

beforeAll(async () => {
  server = await startServer({ now: NOW });
  connection = connect(server.address);
});

afterAll(async () => {
  connection.close();
  await server.stop();
});

/** Starts a cluster on which a release stored these objects, and has `upgrade` install today's manifests. */
function useUpgradedCluster(commit, { GRANT_FORMS, CEILING_FORMS }, { entries = [], stops = [], upgrade }) {
  // They bind one team that none of the grants names.
  const ceilings = Object.entries(CEILING_FORMS).map(([name, [spec]]) =>
    ceiling({ ...spec, appliesTo: { teams: ['zulu'], stages: ['dev'] } }, name),
  );
  const documents = {
    [ENTRIES]: entries,
    [CEILINGS]: [...ceilings, ...stops],
    [GRANTS]: Object.values(GRANT_FORMS),
  };
  const paths = Object.keys(documents).filter((path) => documents[path].length > 0);
  const cluster = { paths, documents, stored: {} };

  cluster.itemsAt = async (path) => (await cluster.must('GET', path)).items;
  cluster.contentsAt = async (path) =>
    Object.fromEntries(
      (await cluster.itemsAt(path)).map(({ metadata: { name, labels }, spec }) => [name, { labels, spec }]),
    );
  const tryToCreate = (body) => cluster.api('POST', `${GRANTS}?dryRun=All`, { body, as: GITOPS });

  /** Admission takes a moment to load its policies and the ceilings. */
  const whenCeilingsBind = () =>
    eventually(async () => {
      const { body } = await tryToCreate(grant({ name: 'bound', subject: 'zulu/shop/dev/orders' }));
      expect(body.message).toMatch(/(Team|Namespace|Port)Denied|LifetimeExceeded/);
      expect((await tryToCreate(grant({ name: 'free' }))).code).toBe(201);
    });

  /** Crossplane makes a CRD of the XRD. */
  cluster.install = async (objects) => {
    await cluster.apply(compositeCrd(objects.find(isXrd)));
    await cluster.kubectl(['apply', '-f', '-'], yamlOf(...objects));
    await cluster.whenEstablished();
  };

  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane());
    await cluster.apply(
      namespace('crossplane-system'),
      ciliumCrd(),
      referenceCrd(),
      standIn(API_VERSION, 'XEnvironment'),
      standIn('apiextensions.crossplane.io/v2', 'CompositeResourceDefinition'),
      standIn('apiextensions.crossplane.io/v1', 'Composition'),
      standIn('pkg.crossplane.io/v1', 'Function'),
      standIn('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig'),
      standIn('pkg.crossplane.io/v1beta1', 'ImageConfig'),
    );
    await cluster.install(Object.values(recorded(commit, 'manifests')).flat());
    for (const body of documents[CEILINGS]) await cluster.must('POST', CEILINGS, { body });
    await whenCeilingsBind();
    for (const path of [ENTRIES, GRANTS]) {
      for (const body of documents[path]) await cluster.must('POST', path, { body, as: GITOPS });
    }
    for (const path of paths) cluster.stored[path] = await cluster.contentsAt(path);

    await upgrade(cluster);
    await cluster.apply(...readManifests('package/input/settings.yaml'));
    // After a restart, no schema or admission policy of the release can still be cached.
    await cluster.killApiServer();
    await cluster.restartApiServer();
    await whenCeilingsBind();
  });

  afterAll(() => cluster.stop?.());
  return cluster;
}

/** What holds for the objects of every release. `input` is the settings that its grants were stored under. */
function testStoredObjects(cluster, commit, release, { input, render }) {
  test.for(cluster.paths)('every object at %s reads back whole', async (path) => {
    const contents = await cluster.contentsAt(path);
    expect(contents).toEqual(cluster.stored[path]);
    for (const { metadata, spec } of cluster.documents[path]) {
      expect(contents[metadata.name]).toMatchObject({ labels: metadata.labels, spec });
    }
  });

  const storedAt = async (path) => (cluster.paths.includes(path) ? cluster.itemsAt(path) : []);

  test('the stored grants render byte for byte as they did', async () => {
    // The entries are git's: the API server sorts their pod labels, and render keeps the order.
    const root = writeTree(gitops(input, ...(await storedAt(GRANTS)), ...cluster.documents[ENTRIES]));
    const rootOption = render.includes('--root') ? ['--root', root] : [];
    expect(await servicegrant(['render', join(root, 'grants'), ...rootOption, '--now', NOW])).toMatchObject(
      recorded(commit, 'commands')[render],
    );
  });

  test('the function composes the same policies from the stored objects', async () => {
    const responses = recorded(commit, 'responses');
    const objects = [...(await storedAt(CEILINGS)), ...(await storedAt(ENTRIES))];
    for (const composite of await storedAt(GRANTS)) {
      const { policies } = await observeRequest(connection, { composite, input, objects });
      expect(policies).toEqual(responses[`grant ${composite.metadata.name}`].policies);
    }
  });

  const EDITS = {
    [GRANTS]: { expiresAt: '2100-01-01T00:00:00Z' },
    [CEILINGS]: { maxLifetimeDays: 7 },
    [ENTRIES]: { tier: 'gold' },
  };
  test.for(cluster.paths)('every object at %s can be edited', async (path) => {
    for (const [name, before] of Object.entries(cluster.stored[path])) {
      const options = { body: { spec: EDITS[path] }, as: GITOPS };
      const { spec } = await cluster.must('PATCH', `${path}/${name}?dryRun=All`, options);
      expect(spec, name).toEqual({ ...before.spec, ...EDITS[path] });
    }
  });

  test.for(Object.entries(recorded(commit, 'compositions')))(
    "the settings of %s fit today's schema whole, and mean the same",
    async ([name, { composition, response }]) => {
      const [{ input: stored }] = composition.spec.pipeline;
      const body = { ...stored, metadata: { name } };
      const { metadata, ...read } = await cluster.must('POST', `${SETTINGS}?fieldValidation=Strict`, {
        body,
      });
      expect({ ...read, name: metadata.name }).toMatchObject({ ...stored, name });
      const withDefaults = { spec: { pipeline: [{ input: read }] } };
      const { policies } = await observeComposition(connection, withDefaults, release.COMPOSITIONS[name]);
      expect(policies).toEqual(response.policies);
    },
  );
}

describe('what f09d05c stored', () => {
  const cluster = useUpgradedCluster('f09d05c', first, {
    async upgrade() {
      await cluster.apply(compositeCrd(readManifests('apis/definition.yaml')[0]));
      await cluster.kubectl(['apply', '-k', 'install']);
      await cluster.whenEstablished();
    },
  });
  testStoredObjects(cluster, 'f09d05c', first, { input: settings(), render: 'render forms' });
});

describe('what 0be5679 stored', () => {
  const { DIRECTORIES, GRANT_FORMS, INTAKE, ORDERS } = second;
  const stops = second.stopsOf('zulu', 'zulu-shop-dev', 'stopped');
  const cluster = useUpgradedCluster('0be5679', second, {
    entries: second.ENTRIES,
    stops,
    async upgrade() {
      const { stdout } = await servicegrant(['manifests', writeTree(DIRECTORIES[second.INSTALLED])]);
      await cluster.install(parseStream(stdout));
    },
  });
  testStoredObjects(cluster, '0be5679', second, {
    input: second.SETTINGS,
    render: 'render forms --root forms',
  });

  // Crossplane is down throughout, and these tests run in order.
  describe('the commands that need a cluster', () => {
    const GRANT = GRANT_FORMS['orders-to-intake'];
    const edited = structuredClone(GRANT_FORMS['pod-labels']);
    edited.spec.capability.network.ports = [8081];
    const unsynced = {
      ...GRANT,
      metadata: { name: 'unsynced' },
      spec: { ...GRANT.spec, subject: edited.spec.subject },
    };
    const root = () => writeTree(gitops(second.SETTINGS, ...second.ENTRIES, GRANT, edited, unsynced));

    const run = (line) =>
      servicegrant([...words(line), '--kubeconfig', cluster.adminKubeconfig], { cwd: root() });
    const statusOf = async (line) => (await run(line)).status;
    async function json(line) {
      const { status, stdout, stderr } = await run(`${line} --format json --now ${NOW}`);
      expect(stdout, stderr).not.toBe('');
      return { status, json: jsonWithoutWording(stdout) };
    }

    beforeAll(async () => {
      await cluster.apply(...second.ENTRIES.map(({ metadata }) => namespace(metadata.name)));
      await cluster.apply(
        ...['shop', 'shipping'].map(second.defaultDeny),
        ...second.handWritten(7070, { labels: { zone: 'blue' } }),
      );
      // What the release's function composed.
      const responses = recorded('0be5679', 'responses');
      for (const name of ['orders-to-intake', 'references-only']) {
        const { apiVersion, kind, metadata } = await cluster.must('GET', `${GRANTS}/${name}`);
        const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid, controller: true }];
        for (const [key, object] of Object.entries(responses[`grant ${name}`].policies)) {
          const annotations = { 'crossplane.io/composition-resource-name': key };
          const body = { ...object, metadata: { ...object.metadata, ownerReferences, annotations } };
          await create(cluster, body, CROSSPLANE);
        }
      }
    });

    test('list gives each live grant, and how it compares with git', async () => {
      const { status, json: listed } = await json('list . --cluster');
      expect(status).toBe(0);
      const rows = Object.fromEntries(listed.grants.map((row) => [row.name, row]));
      expect(rows).toMatchObject({
        'orders-to-intake': {
          subject: ORDERS,
          target: INTAKE,
          ports: [8080],
          protocol: 'TCP',
          routes: [{ method: 'POST', path: '/shipments' }],
          authentication: false,
          expiresAt: null,
          state: 'Pending',
          reason: null,
          file: 'grants/bravo/orders-to-intake.yaml',
          git: 'same',
          references: null,
        },
        'pod-labels': { ports: [8080], authentication: true, git: 'differs' },
        'references-only': {
          ports: [],
          routes: [],
          expiresAt: '2099-03-01T00:00:00Z',
          file: null,
          git: 'not in git',
          references: GRANT_FORMS['references-only'].spec.capability.references,
        },
        unsynced: { state: 'NotApplied', git: 'not in cluster' },
      });
      expect(await json('list --cluster --stage staging --exit-code')).toMatchObject({
        status: 1,
        json: { grants: [{ name: 'to-all-stages', file: null, git: null }] },
      });
    });

    const side = (verdict, cause, policy) => ({
      verdict,
      cause,
      rule: { file: `CiliumNetworkPolicy/${policy}`, line: null },
      dependsOn: '<list>',
      message: '<string>',
    });
    const [EGRESS, INGRESS] = [
      'shop/servicegrant-orders-to-intake-egress',
      'shipping/servicegrant-orders-to-intake-ingress',
    ];

    test.for([
      [
        'POST /shipments --port 8080',
        0,
        {
          allowed: true,
          outcome: 'allowed',
          granted: true,
          grants: [{ name: 'orders-to-intake' }],
          ports: { first: 8080, last: 8080, protocol: 'TCP' },
          egress: side('allowed', 'allow', EGRESS),
          ingress: side('allowed', 'allow', INGRESS),
        },
      ],
      [
        '--port 6060',
        1,
        {
          allowed: false,
          outcome: 'drop',
          granted: false,
          nearest: { kind: 'port', name: 'orders-to-intake' },
          egress: side('denied', 'default-deny', 'shop/default-deny'),
          ingress: side('denied', 'default-deny', 'shipping/default-deny'),
        },
      ],
      [
        '--port 7070',
        1,
        {
          allowed: false,
          outcome: 'unknown',
          ingress: side('unknown', 'allow', 'shipping/from-orders-7070'),
        },
      ],
    ])('can-i %s', async ([question, status, answer]) => {
      expect(await json(`can-i ${ORDERS} ${INTAKE} ${question} --cluster`)).toMatchObject({
        status,
        json: answer,
      });
    });

    test("doctor knows the release's stops, settings and policies", async () => {
      const {
        status,
        json: { findings },
      } = await json('doctor');
      expect(status).toBe(1);
      expect(findings.filter(({ file }) => file.startsWith('Composition/'))).toEqual([]);
      const withReason = (reason) => findings.filter((finding) => finding.reason === reason);
      expect(withReason('Stopped')).toMatchObject(
        stops
          .map(({ metadata }) => `ServiceGrantCeiling/${metadata.name}`)
          .sort()
          .map((file) => ({
            severity: 'warning',
            file,
            line: 0,
            path: expect.any(String),
            message: '<string>',
          })),
      );
      expect(words('InvalidSpec Altered Orphaned NotWithdrawn').flatMap(withReason)).toEqual([]);
    });

    test("stop lifts the release's stops, and writes the same ones", async () => {
      const stopNames = async () =>
        (await namesAt(cluster, CEILINGS)).filter((name) => name.startsWith('stop-'));
      const flags = ['--team zulu', '--namespace zulu-shop-dev', '--grant stopped'];
      for (const flag of flags) expect(await statusOf(`stop ${flag} --lift`), flag).toBe(0);
      expect(await stopNames()).toEqual([]);

      expect(await Promise.all(flags.map((flag) => statusOf(`stop ${flag} --force`)))).toEqual([0, 0, 0]);
      expect(await cluster.contentsAt(CEILINGS)).toEqual(cluster.stored[CEILINGS]);
    });

    test("sweep and stop remove the release's objects", async () => {
      expect(await statusOf('sweep --now 2099-03-02')).toBe(0);
      expect(await namesAt(cluster, GRANTS)).toEqual(
        Object.keys(GRANT_FORMS)
          .filter((name) => name !== 'references-only')
          .sort(),
      );
      expect(await statusOf('stop --namespace shipping')).toBe(0);
      const left = await namesAt(cluster, POLICIES, REFERENCES);
      expect(left.filter((name) => name.startsWith('servicegrant-'))).toEqual([]);
    });
  });
});
