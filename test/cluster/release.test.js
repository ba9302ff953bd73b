// Stores grants and ceilings under the release's own manifests, and then upgrades to today's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { observeRequest } from '../release/observe.js';
import { recorded } from '../release/recorded.js';
import { CEILING_FORMS, GRANT_FORMS, NOW } from '../release/scenarios.js';
import {
  CEILINGS,
  ciliumCrd,
  compositeCrd,
  GITOPS,
  GRANTS,
  namespace,
  standIn,
} from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { startControlPlane } from '../support/control-plane.js';
import { API_VERSION, ceiling, grant, settings } from '../support/documents.js';
import { parseStream, writeRepository, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';
import { connect, startServer } from '../support/server.js';

const XRD = 'apis/definition.yaml';
const grants = Object.values(GRANT_FORMS);
// They bind one team that none of the grants names.
const ceilings = Object.entries(CEILING_FORMS).map(([name, [spec]]) =>
  ceiling({ ...spec, appliesTo: { teams: ['zulu'], stages: ['dev'] } }, name),
);
const stored = {};
let cluster;

const itemsAt = async (path) => (await cluster.must('GET', path)).items;
const specsAt = async (path) =>
  Object.fromEntries((await itemsAt(path)).map(({ metadata, spec }) => [metadata.name, spec]));
const tryToCreate = (body) => cluster.api('POST', `${GRANTS}?dryRun=All`, { body, as: GITOPS });

/** Admission takes a moment to load its policies and the ceilings. */
function whenCeilingsBind() {
  return eventually(async () => {
    const { body } = await tryToCreate(grant({ name: 'bound', subject: 'zulu/shop/dev/orders' }));
    expect(body.message).toMatch(/(Team|Namespace|Port)Denied|LifetimeExceeded/);
    expect((await tryToCreate(grant({ name: 'free' }))).code).toBe(201);
  });
}

beforeAll(async () => {
  const { [XRD]: definitions, ...install } = recorded('manifests');
  cluster = await startControlPlane();
  await cluster.apply(
    namespace('crossplane-system'),
    compositeCrd(definitions[0]),
    ciliumCrd(),
    standIn(API_VERSION, 'XEnvironment'),
    standIn('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig'),
    standIn('pkg.crossplane.io/v1beta1', 'ImageConfig'),
  );
  await cluster.kubectl(['apply', '-f', '-'], yamlOf(...Object.values(install).flat()));
  await cluster.whenEstablished();
  for (const body of ceilings) await cluster.must('POST', CEILINGS, { body });
  await whenCeilingsBind();
  for (const body of grants) await cluster.must('POST', GRANTS, { body, as: GITOPS });
  for (const path of [GRANTS, CEILINGS]) stored[path] = await specsAt(path);

  await cluster.apply(compositeCrd(parseStream(readFileSync(join(PROJECT, XRD), 'utf8'))[0]));
  await cluster.kubectl(['apply', '-k', 'install']);
  await cluster.whenEstablished();
  // After a restart, no schema or admission policy of the release can still be cached.
  await cluster.killApiServer();
  await cluster.restartApiServer();
  await whenCeilingsBind();
});

afterAll(() => cluster?.stop());

test.for([
  ['grant', GRANTS, grants],
  ['ceiling', CEILINGS, ceilings],
])('every %s reads back whole', async ([, path, documents]) => {
  const specs = await specsAt(path);
  expect(specs).toEqual(stored[path]);
  for (const { metadata, spec } of documents) expect(specs[metadata.name]).toMatchObject(spec);
});

test('the stored grants render byte for byte as they did', async () => {
  const files = (await itemsAt(GRANTS)).map((item) => [`grants/bravo/${item.metadata.name}.yaml`, item]);
  const root = writeRepository(Object.fromEntries(files));
  expect(await servicegrant(['render', root, '--now', NOW])).toMatchObject(
    recorded('commands')['render forms'],
  );
});

test('the function composes the same policies from the stored grants and ceilings', async () => {
  const server = await startServer({ now: NOW });
  const connection = connect(server.address);
  onTestFinished(() => (connection.close(), server.stop()));
  const responses = recorded('responses');
  const objects = await itemsAt(CEILINGS);
  for (const composite of await itemsAt(GRANTS)) {
    const { policies } = await observeRequest(connection, { composite, input: settings(), objects });
    expect(policies).toEqual(responses[`grant ${composite.metadata.name}`].policies);
  }
});

test.for(Object.keys(GRANT_FORMS))('the grant %s can be renewed', async (name) => {
  const renewal = { expiresAt: '2100-01-01T00:00:00Z' };
  const { spec } = await cluster.must('PATCH', `${GRANTS}/${name}?dryRun=All`, {
    body: { spec: renewal },
    as: GITOPS,
  });
  expect(spec).toEqual({ ...stored[GRANTS][name], ...renewal });
});

test.for(Object.keys(CEILING_FORMS))('the ceiling %s can be edited', async (name) => {
  const edit = { maxLifetimeDays: 7 };
  const { spec } = await cluster.must('PATCH', `${CEILINGS}/${name}?dryRun=All`, { body: { spec: edit } });
  expect(spec).toEqual({ ...stored[CEILINGS][name], ...edit });
});
