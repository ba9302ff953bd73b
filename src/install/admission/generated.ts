import { apiGroupOf, CILIUM_POLICIES, type Kind } from '../../api/kinds.ts';
import { BASELINE_NAME, BASELINES, type Settings } from '../../api/settings.ts';
import { SWEEP_NAME } from '../sweep.ts';
import { isBookkeeper, isCrossplane, isWriter } from './authorship.ts';
import { differ, literal, matching, PROPAGATION, text, variables, type PolicyBody } from './cel.ts';

// A request to delete a collection has no name of its own.
const NAME = '(object == null ? oldObject : object).metadata.name';

const finalizers = (object: string): string => `dyn(${object}.metadata).?finalizers.orValue([])`;
const EDITS = {
  contentChanges: differ('object', 'oldObject', ['metadata']),
  metadataChanges: differ('object.metadata', 'oldObject.metadata', ['finalizers', 'managedFields']),
  // Anyone may free an object that a finalizer holds.
  dropsFinalizers: `size(${finalizers('object')}) < size(${finalizers('oldObject')}) &&\n${finalizers('object')}.all(item, item in ${finalizers('oldObject')})`,
  // A storage migration writes every object back as it is.
  isRewrite: 'dyn(object.metadata) == dyn(oldObject.metadata)',
};

/** Keeps a namespace's baseline to the writers, until the namespace itself is deleted. */
export function baselinePolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matching(CILIUM_POLICIES, ['CREATE', 'UPDATE', 'DELETE']),
    matchConditions: variables({
      'baseline-name': `${NAME} == ${literal(BASELINE_NAME)}`,
      'not-a-writer': `!(${isWriter(settings)})`,
    }),
    variables: variables(EDITS),
    validations: [
      {
        expression:
          "request.operation == 'DELETE' ? has(namespaceObject.metadata.deletionTimestamp) :\n" +
          "request.operation == 'UPDATE' && !variables.contentChanges && !variables.metadataChanges &&\n" +
          '(variables.dropsFinalizers || variables.isRewrite)',
        message: `Only the writers may create, change or delete ${BASELINE_NAME}: ask the platform team to edit it under ${BASELINES}/ in the gitops directory`,
      },
    ],
  };
}

/**
 * Reserves the generated names for Crossplane. One object that has lost its annotation stops every reconcile
 * of its grant, and one that has lost its owner is never removed.
 */
export function generatedObjectsPolicy(settings: Settings, kind: Kind, namePattern: string): PolicyBody {
  return {
    matchConstraints: matching(kind, ['CREATE', 'UPDATE', 'DELETE']),
    matchConditions: variables({
      'generated-name': `${NAME}.matches(${literal(`^${namePattern}$`)})`,
      'not-crossplane': `!(${isCrossplane(settings)})`,
    }),
    variables: variables({
      isCollector: isBookkeeper(settings),
      ...EDITS,
    }),
    validations: [
      {
        expression: "request.operation != 'CREATE'",
        messageExpression: text`the name ${NAME} is reserved for what Crossplane makes of a ServiceGrant: commit the grant, or use another name. After a restore, Crossplane makes it again if the grant still holds`,
      },
      {
        expression:
          "request.operation != 'UPDATE' || (!variables.contentChanges &&\n" +
          '(variables.isCollector || (!variables.metadataChanges && (variables.dropsFinalizers || variables.isRewrite))))',
        messageExpression: text`${NAME} is made from a ServiceGrant, and only Crossplane may change it: edit the grant, or delete this object to have it made again`,
      },
      {
        // The other ways add a finalizer, and the object stays in force for as long as a dependent holds it.
        expression: `request.operation != 'DELETE' || variables.isCollector ||\n${PROPAGATION} == 'Background'`,
        messageExpression: text`${NAME} would stay in force while it waits for its dependents: delete it with --cascade=background`,
      },
    ],
  };
}

/**
 * A huge status keeps a policy from being deleted in the foreground, and a false one hides a rejection. Cilium's
 * operator may write it in every namespace, wherever it is installed, and a tenant may not.
 */
export function statusPolicy(namePattern: string): PolicyBody {
  const { plural } = CILIUM_POLICIES;
  const resource = `authorizer.group(${literal(apiGroupOf(CILIUM_POLICIES))}).resource(${literal(plural)}).subresource('status')`;
  return {
    matchConstraints: matching({ ...CILIUM_POLICIES, plural: `${plural}/status` }, ['UPDATE']),
    matchConditions: variables({
      'reserved-name': `${NAME}.matches(${literal(`^(${namePattern}|${BASELINE_NAME})$`)})`,
    }),
    validations: [
      {
        expression: `${resource}.check('update').allowed() ||\n${resource}.check('patch').allowed()`,
        messageExpression: text`the status of ${NAME} is Cilium's to write, and takes that right in every namespace`,
      },
    ],
  };
}

/** RBAC cannot limit the sweep to the generated policies whose deletion has begun. */
export function sweepPolicy({ install }: Settings, namePattern: string): PolicyBody {
  const sweep = `system:serviceaccount:${install.crossplaneNamespace}:${SWEEP_NAME}`;
  return {
    matchConstraints: matching(CILIUM_POLICIES, ['DELETE']),
    matchConditions: variables({ sweep: `request.userInfo.username == ${literal(sweep)}` }),
    validations: [
      {
        expression: `${NAME}.matches(${literal(`^${namePattern}$`)}) && has(oldObject.metadata.deletionTimestamp)`,
        message: 'The sweep may only finish the deletion of a generated policy',
      },
    ],
  };
}
