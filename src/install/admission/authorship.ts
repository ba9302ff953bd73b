import { CROSSPLANE_FIELDS } from '../../api/grant-schema.ts';
import type { Settings } from '../../api/settings.ts';
import { RESERVED_KEY } from '../../grant/rules/reserved.ts';
import {
  ENTRY_CHANGES,
  literal,
  matchingEntries,
  matchingGrants,
  OWN_FIELDS_CHANGE,
  PROPAGATION,
  text,
  variables,
  type PolicyBody,
  type Variable,
} from './cel.ts';
import { isBookkeeper, isWriter, USER } from './users.ts';

function onlyWriters(settings: Settings, changes: Variable, messageExpression: string) {
  return {
    variables: variables({
      isWriter: isWriter(settings),
      isBookkeeper: isBookkeeper(settings),
      ownFieldsChange: changes.expression,
    }),
    validations: [
      {
        expression: 'variables.isWriter || (variables.isBookkeeper && !variables.ownFieldsChange)',
        messageExpression,
      },
    ],
  };
}

export function writersPolicy(settings: Settings): PolicyBody {
  const message = text`${USER} is not one of the writers, and may not create or change a ServiceGrant: commit it to grants/${'object.spec.target.team'}/ in the gitops directory`;
  return { matchConstraints: matchingGrants(settings), ...onlyWriters(settings, OWN_FIELDS_CHANGE, message) };
}

export function entryWritersPolicy(settings: Settings): PolicyBody {
  const message = text`${USER} is not one of the writers, and may not create or change a ServiceNamespace: commit it to catalog/${'object.metadata.name'}.yaml in the gitops directory`;
  return { matchConstraints: matchingEntries(settings), ...onlyWriters(settings, ENTRY_CHANGES, message) };
}

export function deletionPolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matchingGrants(settings, ['DELETE']),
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
