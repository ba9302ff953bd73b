import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { readSettings } from '../../src/api/settings.ts';
import { nativeAdmission } from '../../src/install/admission/native.ts';
import {
  CEILINGS,
  ciliumCrd,
  compositeCrd,
  CROSSPLANE,
  GITOPS,
  GRANTS,
  namespace,
  standIn,
} from '../support/cluster-objects.js';
import { startControlPlane } from '../support/control-plane.js';
import { API_VERSION, ceiling, grant, settings } from '../support/documents.js';
import { parseStream, yamlOf } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';

const SYSTEM_MASTERS = ['--as-group', 'system:masters'];
export const AS_GITOPS = ['--as', GITOPS, ...SYSTEM_MASTERS];
export const AS_CROSSPLANE = ['--as', CROSSPLANE, ...SYSTEM_MASTERS];

/** Who refused, by the name of the policy, or `schema`, or `admitted`. */
export function verdictOf({ code, body }) {
  if (code < 300) return 'admitted';
  expect(body.message).not.toMatch(/resulted in error|compilation error|failed to configure/);
  const policy = /ValidatingAdmissionPolicy 'servicegrant-([\w-]+)'/.exec(body.message)?.[1];
  if (policy === undefined) return code === 422 ? 'schema' : body.message;
  // Flux with `force` answers a 422 by deleting the live object.
  expect(code).toBe(403);
  return policy;
}

const PROBE = { probe: 'ceilings' };

// A refusal names one ceiling, while warnings name every one that admission knows.
const PROBE_BINDING = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicyBinding',
  metadata: { name: 'probe' },
  spec: {
    policyName: 'servicegrant-ceilings',
    validationActions: ['Warn'],
    paramRef: { selector: {}, parameterNotFoundAction: 'Allow' },
    matchResources: { objectSelector: { matchLabels: PROBE } },
  },
};

/** A control plane with `install/` and its Kyverno component applied, for the tests of one file. */
export function useInstalledCluster({ crds = [] } = {}) {
  const cluster = {};
  let markers = 0;
  let inForce = '{}';

  /** Only Crossplane may write an object of a generated name. */
  cluster.applyAsCrossplane = (...documents) =>
    cluster.kubectl(['apply', '--server-side', ...AS_CROSSPLANE, '-f', '-'], yamlOf(...documents));

  /** Installs these settings' admission, with no ceiling. A new writer in the last policy shows when it is loaded. */
  cluster.setSettings = async (fields = {}) => {
    if (JSON.stringify(fields) === inForce) return;
    await cluster.must('DELETE', CEILINGS);
    const { value } = readSettings(settings(fields));
    const marker = `marker-${(markers += 1)}`;
    const policies = nativeAdmission({ ...value, writers: [...value.writers, marker] }).toReversed();
    await cluster.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], yamlOf(...policies));
    await eventually(async () => {
      await cluster.must('POST', `${GRANTS}?dryRun=All`, { body: grant({ name: marker }), as: marker });
    });
    inForce = JSON.stringify(fields);
  };

  /** Admission sees ceilings in order, so once it knows a last one it has them all. */
  cluster.setCeilings = async (...ceilings) => {
    const team = `marker-${(markers += 1)}`;
    await cluster.must('DELETE', CEILINGS);
    for (const body of [...ceilings, ceiling({ deniedTeams: [team] }, team)])
      await cluster.must('POST', CEILINGS, { body });
    const body = { ...grant({ subject: `${team}/x/dev/x` }), metadata: { name: team, labels: PROBE } };
    await eventually(async () => {
      const { warnings } = await cluster.api('POST', `${GRANTS}?dryRun=All`, { body, as: GITOPS });
      expect(warnings).toContain(`denies team ${team}`);
    });
  };

  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane());
    await cluster.apply(
      namespace('crossplane-system', { 'pod-security.kubernetes.io/warn': 'restricted' }),
      compositeCrd(parseStream(readFileSync(join(PROJECT, 'apis/definition.yaml'), 'utf8'))[0]),
      ciliumCrd(),
      standIn(API_VERSION, 'XEnvironment'),
      standIn('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig'),
      standIn('pkg.crossplane.io/v1beta1', 'ImageConfig'),
      standIn('policies.kyverno.io/v1', 'ValidatingPolicy'),
      ...crds,
    );
    for (const directory of ['install', 'install/kyverno'])
      await cluster.kubectl(['apply', '--warnings-as-errors', '-k', directory]);
    await cluster.whenEstablished();
    await cluster.apply(PROBE_BINDING);
    cluster.startControllers();
    await cluster.setCeilings();
  });
  afterAll(() => cluster.stop?.());
  return cluster;
}
