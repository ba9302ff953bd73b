import { ceilingKind, CILIUM_POLICIES, referenceKind } from '../../api/kinds.ts';
import type { Settings } from '../../api/settings.ts';
import { NAME_PREFIX, policyName } from '../../grant/policies.ts';
import { manifest, type Manifest } from '../manifest.ts';
import { deletionPolicy, entryWritersPolicy, reservedFieldsPolicy, writersPolicy } from './authorship.ts';
import { ceilingsPolicy, formerLabelsPolicy } from './ceilings.ts';
import type { PolicyBody } from './cel.ts';
import { baselinePolicy, generatedObjectsPolicy, statusPolicy, sweepPolicy } from './generated.ts';
import { ceilingShapePolicy, entryShapePolicy, grantShapePolicy } from './shape.ts';

const API_VERSION = 'admissionregistration.k8s.io/v1';

function bound(name: string, body: PolicyBody, paramKind?: object, validationActions = ['Deny']): Manifest[] {
  // The default is a 422, which Flux takes for an immutable field: with `force`, it deletes the live object.
  const validations = body.validations.map((validation) => ({ ...validation, reason: 'Forbidden' }));
  // With Deny, a cluster with no ceilings could admit no grant and finish no deletion.
  const paramRef = paramKind && { selector: {}, parameterNotFoundAction: 'Allow' };
  const policy = { failurePolicy: 'Fail', paramKind, ...body, validations };
  const binding = { policyName: name, validationActions, paramRef };
  return [
    manifest(API_VERSION, 'ValidatingAdmissionPolicy', { name }, { spec: policy }),
    manifest(API_VERSION, 'ValidatingAdmissionPolicyBinding', { name }, { spec: binding }),
  ];
}

export function nativeAdmission(settings: Settings): Manifest[] {
  const { apiVersion, kind } = ceilingKind(settings.apiGroup);
  const overCeiling = settings.install.ceilingAdmission === 'Warn' ? ['Warn', 'Audit'] : ['Deny'];
  const halves = policyName('.+', '(egress|ingress)');
  const policies = generatedObjectsPolicy(settings, CILIUM_POLICIES, halves);
  const references =
    settings.references &&
    generatedObjectsPolicy(settings, referenceKind(settings.references.apiVersion), `${NAME_PREFIX}.+`);
  return [
    ...bound('servicegrant-writers', writersPolicy(settings)),
    ...bound('servicegrant-deletion', deletionPolicy(settings)),
    ...bound('servicegrant-reserved-fields', reservedFieldsPolicy(settings)),
    ...bound('servicegrant-shape', grantShapePolicy(settings)),
    ...bound('servicegrant-ceiling-shape', ceilingShapePolicy(settings)),
    ...bound('servicegrant-ceilings', ceilingsPolicy(settings), { apiVersion, kind }, overCeiling),
    ...bound('servicegrant-catalog-writers', entryWritersPolicy(settings)),
    ...bound('servicegrant-catalog-shape', entryShapePolicy(settings)),
    ...bound('servicegrant-former-owners', formerLabelsPolicy(settings), { apiVersion, kind }, overCeiling),
    ...bound('servicegrant-generated-policies', policies),
    ...bound('servicegrant-policy-status', statusPolicy(halves)),
    ...bound('servicegrant-sweep', sweepPolicy(settings, halves)),
    ...bound('servicegrant-baselines', baselinePolicy(settings)),
    ...(references ? bound('servicegrant-generated-references', references) : []),
  ];
}
