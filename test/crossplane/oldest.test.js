// A Crossplane that lacks what the package needs, such as v2.1.8.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { CEILINGS, GITOPS, namespace, POLICIES } from '../support/cluster-objects.js';
import { servicegrant } from '../support/command.js';
import { lacking, programs } from '../support/crossplane-programs.js';
import { startCrossplane } from '../support/crossplane.js';
import { ceiling, grant, layOut, settings } from '../support/documents.js';
import { writeRepository } from '../support/files.js';
import { create, namesAt } from '../support/planted.js';
import { eventually } from '../support/processes.js';

const missing = lacking('cli', 'oldCore', 'oldCrds', 'isolation');
const PATIENT = { timeout: 150_000, interval: 500 };
let cluster;

beforeEach(({ skip }) => skip(Boolean(missing), missing));

beforeAll(async () => {
  if (!missing)
    cluster = await startCrossplane({ core: programs.oldCore, coreCrds: programs.oldCrds, isBare: true });
}, 500_000);

afterAll(() => cluster?.stop());

test('it refuses the package, and installs none of it', async () => {
  await cluster.installConfiguration();
  await eventually(
    async () =>
      expect(await cluster.kubectl(['get', 'configurationrevisions', '-o', 'yaml'])).toMatch(
        /incompatible Crossplane version/,
      ),
    PATIENT,
  );
  expect(await cluster.kubectl(['get', 'functions,xrd,compositions', '-o', 'name'])).toBe('');
  await cluster.kubectl(['delete', 'configurations', '--all']);
});

test('the manifests give a grant its policies, and a ceiling withdraws them', async () => {
  const root = writeRepository(layOut(settings({ install: { registry: cluster.registry } })));
  await cluster.kubectl(
    ['apply', '--server-side', '-f', '-'],
    (await servicegrant(['manifests', root])).stdout,
  );
  await cluster.runFunctionPod();
  await cluster.waitFor('Established', 'xrd --all');
  await cluster.apply(namespace('alpha-shop-dev'), namespace('bravo-dispatch-dev'));
  await eventually(() => create(cluster, grant(), GITOPS));
  await cluster.waitFor('Ready', 'servicegrants --all');
  expect(await namesAt(cluster, POLICIES)).toHaveLength(2);
  await cluster.must('POST', CEILINGS, { body: ceiling({ deniedTeams: ['alpha'] }) });
  await eventually(async () => expect(await namesAt(cluster, POLICIES)).toEqual([]), PATIENT);
}, 400_000);
