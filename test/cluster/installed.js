import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import {
  CEILINGS,
  ciliumCrd,
  definition,
  GITOPS,
  GRANTS,
  namespace,
  standIn,
} from '../support/cluster-objects.js';
import { startControlPlane } from '../support/control-plane.js';
import { API_VERSION, ceiling, grant } from '../support/documents.js';
import { parseStream } from '../support/files.js';
import { PROJECT } from '../support/paths.js';
import { eventually } from '../support/processes.js';

/** The CRD that Crossplane makes of our XRD. test/crossplane has the real one. */
function grantCrd() {
  const [{ spec }] = parseStream(readFileSync(join(PROJECT, 'apis/definition.yaml'), 'utf8'));
  const [{ name, schema, additionalPrinterColumns }] = spec.versions;
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const { properties } = schema.openAPIV3Schema;
  properties.spec.properties.crossplane = open;
  properties.status.properties.conditions = { type: 'array', items: open };
  return definition({
    group: spec.group,
    names: spec.names,
    scope: spec.scope,
    name,
    schema,
    additionalPrinterColumns,
  });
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
export function useInstalledCluster() {
  const cluster = {};
  let markers = 0;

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
      grantCrd(),
      ciliumCrd(),
      standIn(API_VERSION, 'XEnvironment'),
      standIn('pkg.crossplane.io/v1beta1', 'DeploymentRuntimeConfig'),
      standIn('pkg.crossplane.io/v1beta1', 'ImageConfig'),
      standIn('policies.kyverno.io/v1', 'ValidatingPolicy'),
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
