import { CROSSPLANE_FIELDS } from '../../api/grant-schema.ts';
import { catalogKind, grantKind, type Kind } from '../../api/kinds.ts';
import type { Settings } from '../../api/settings.ts';
import { RESERVED_KEY } from '../../grant/rules/reserved.ts';
import {
  ENTRY_CHANGES,
  literal,
  matching,
  OWN_FIELDS_CHANGE,
  PROPAGATION,
  text,
  variables,
  type PolicyBody,
  type Variable,
} from './cel.ts';

const USER = 'request.userInfo.username';

export function crossplaneUser({ install }: Pick<Settings, 'install'>): string {
  return `system:serviceaccount:${install.crossplaneNamespace}:${install.crossplaneServiceAccount}`;
}

export function isCrossplane(settings: Settings): string {
  return `${USER} == ${literal(crossplaneUser(settings))}`;
}

/** Crossplane, and the garbage collector under either identity that it may have. */
export function isBookkeeper(settings: Settings): string {
  return `${USER} in ${literal([
    crossplaneUser(settings),
    'system:serviceaccount:kube-system:generic-garbage-collector',
    'system:kube-controller-manager',
  ])}`;
}

export function isWriter({ writers }: Settings): string {
  return writers
    .map((writer) =>
      writer.endsWith('*')
        ? `${USER}.startsWith(${literal(writer.slice(0, -1))})`
        : `${USER} == ${literal(writer)}`,
    )
    .join(' ||\n');
}

function onlyWriters(settings: Settings, kind: Kind, changes: Variable, message: string): PolicyBody {
  return {
    matchConstraints: matching(kind),
    variables: variables({
      isWriter: isWriter(settings),
      isBookkeeper: isBookkeeper(settings),
      ownFieldsChange: changes.expression,
    }),
    validations: [
      {
        expression: 'variables.isWriter || (variables.isBookkeeper && !variables.ownFieldsChange)',
        messageExpression: message,
      },
    ],
  };
}

export function writersPolicy(settings: Settings): PolicyBody {
  const message = text`${USER} is not one of the writers, and may not create or change a ServiceGrant: commit it to grants/${'object.spec.target.team'}/ in the gitops directory`;
  return onlyWriters(settings, grantKind(settings.apiGroup), OWN_FIELDS_CHANGE, message);
}

export function entryWritersPolicy(settings: Settings): PolicyBody {
  const message = text`${USER} is not one of the writers, and may not create or change a ServiceNamespace: commit it to catalog/${'object.metadata.name'}.yaml in the gitops directory`;
  return onlyWriters(settings, catalogKind(settings.apiGroup), ENTRY_CHANGES, message);
}

export function deletionPolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matching(grantKind(settings.apiGroup), ['DELETE']),
    validations: [
      {
        expression: `${PROPAGATION} != 'Orphan'`,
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
    matchConstraints: matching(grantKind(settings.apiGroup)),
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
