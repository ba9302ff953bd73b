import { CROSSPLANE_FIELDS } from '../../api/grant-schema.ts';
import type { Settings } from '../../api/settings.ts';
import { RESERVED_KEY } from '../../rules/reserved.ts';
import { literal, matchingGrants, OWN_FIELDS_CHANGE, text, variables, type PolicyBody } from './cel.ts';

const USER = 'request.userInfo.username';

/** Crossplane, and the garbage collector under either identity that it may have. */
function isBookkeeper({ install }: Settings): string {
  return `${USER} in ${literal([
    `system:serviceaccount:${install.crossplaneNamespace}:${install.crossplaneServiceAccount}`,
    'system:serviceaccount:kube-system:generic-garbage-collector',
    'system:kube-controller-manager',
  ])}`;
}

export function writersPolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matchingGrants(settings),
    variables: variables({
      isWriter: `${USER} in ${literal(settings.writers)}`,
      isBookkeeper: isBookkeeper(settings),
      ownFieldsChange: OWN_FIELDS_CHANGE.expression,
    }),
    validations: [
      {
        expression: 'variables.isWriter || (variables.isBookkeeper && !variables.ownFieldsChange)',
        messageExpression: text`${USER} is not one of the writers, and may not create or change a ServiceGrant: commit it to grants/${'object.spec.target.team'}/ in the gitops directory`,
      },
    ],
  };
}

export function deletionPolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matchingGrants(settings, ['DELETE']),
    validations: [
      {
        expression:
          "request.options == null ||\n(request.options.?propagationPolicy.orValue('') != 'Orphan' && request.options.?orphanDependents.orValue(false) != true)",
        message:
          "Orphaning would leave the grant's policies live for ever: delete it without --cascade=orphan",
      },
    ],
  };
}

/** A live grant always has Crossplane's fields, so this judges only what a request adds or alters. */
export function reservedFieldsPolicy(settings: Settings): PolicyBody {
  const old = (path: string, empty: string): string =>
    `(oldObject == null ? ${empty} : dyn(oldObject)${path}.orValue(${empty}))`;
  const newKeys = (section: string): string =>
    `dyn(object.metadata).?${section}.orValue({}).filter(key, key.matches(${literal(RESERVED_KEY)}) &&\n` +
    `${old(`.metadata.?${section}`, '{}')}[?key] != dyn(object.metadata).${section}[?key]).map(key, 'metadata.${section}[' + key + ']')`;
  const newItems = (list: string): string =>
    `dyn(object.metadata).?${list}.orValue([]).all(item, item in ${old(`.metadata.?${list}`, '[]')}) ? [] : ['metadata.${list}']`;
  return {
    matchConstraints: matchingGrants(settings),
    matchConditions: variables({ 'not-bookkeeping': `!(${isBookkeeper(settings)})` }),
    variables: variables({
      // Removing counts here: without its resourceRefs, Crossplane loses sight of the live policies.
      spec: `${literal(CROSSPLANE_FIELDS)}.filter(key, ${old('.?spec', '{}')}[?key] != dyn(object.spec)[?key]).map(key, 'spec.' + key)`,
      labels: newKeys('labels'),
      annotations: newKeys('annotations'),
      finalizers: newItems('finalizers'),
      owners: newItems('ownerReferences'),
      reserved:
        'variables.spec + variables.labels + variables.annotations + variables.finalizers + variables.owners',
    }),
    validations: [
      {
        expression: 'size(variables.reserved) == 0',
        messageExpression: text`ReservedField: ${"variables.reserved.join(', ')"} is for Crossplane to set, and can freeze a grant past its expiry: leave it out, and apply the grant rather than replace it`,
      },
    ],
  };
}
