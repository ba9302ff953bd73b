# Written by `npm run generate`: edit the source, not this file.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-writers
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicegrants
  variables:
    - name: isWriter
      expression: |-
        request.userInfo.username == 'system:serviceaccount:argocd:argocd-application-controller' ||
        request.userInfo.username == 'system:serviceaccount:flux-system:kustomize-controller'
    - name: isBookkeeper
      expression: request.userInfo.username in ['system:serviceaccount:crossplane-system:crossplane', 'system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    - name: ownFieldsChange
      expression: |-
        oldObject == null || !has(oldObject.spec) ||
        dyn(object.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(oldObject.spec) && dyn(oldObject.spec)[key] == dyn(object.spec)[key])) ||
        dyn(oldObject.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(object.spec) && dyn(object.spec)[key] == dyn(oldObject.spec)[key]))
  validations:
    - expression: variables.isWriter || (variables.isBookkeeper && !variables.ownFieldsChange)
      messageExpression: "request.userInfo.username + ' is not one of the writers, and may not create or change a ServiceGrant: commit it to grants/' + object.spec.target.team + '/ in the gitops directory'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-writers
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-writers
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-deletion
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - DELETE
        resources:
          - servicegrants
  validations:
    - expression: |-
        (request.options == null ? 'Background' : request.options.?orphanDependents.orValue(false) == true ? 'Orphan' :
        request.options.?propagationPolicy.orValue('Background')) != 'Orphan'
      message: "Orphaning would leave the grant's policies live for ever: delete it without --cascade=orphan"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-deletion
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-deletion
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-reserved-fields
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicegrants
  matchConditions:
    - name: not-bookkeeping
      expression: "!(request.userInfo.username in ['system:serviceaccount:crossplane-system:crossplane', 'system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'])"
  variables:
    - name: spec
      expression: "['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef'].filter(key, (oldObject == null ? {} : dyn(oldObject).?spec.orValue({}))[?key] != dyn(object.spec)[?key]).map(key, 'spec.' + key)"
    - name: labels
      expression: |-
        dyn(object.metadata).?labels.orValue({}).filter(key, key.matches('^([^/]*[.])?crossplane[.]io/') &&
        (oldObject == null ? {} : dyn(oldObject).metadata.?labels.orValue({}))[?key] != dyn(object.metadata).labels[?key]).map(key, 'metadata.labels[' + key + ']')
    - name: annotations
      expression: |-
        dyn(object.metadata).?annotations.orValue({}).filter(key, key.matches('^([^/]*[.])?crossplane[.]io/') &&
        (oldObject == null ? {} : dyn(oldObject).metadata.?annotations.orValue({}))[?key] != dyn(object.metadata).annotations[?key]).map(key, 'metadata.annotations[' + key + ']')
    - name: finalizers
      expression: "dyn(object.metadata).?finalizers.orValue([]).all(item, item in (oldObject == null ? [] : dyn(oldObject).metadata.?finalizers.orValue([]))) ? [] : ['metadata.finalizers']"
    - name: owners
      expression: "dyn(object.metadata).?ownerReferences.orValue([]).all(item, item in (oldObject == null ? [] : dyn(oldObject).metadata.?ownerReferences.orValue([]))) ? [] : ['metadata.ownerReferences']"
    - name: reserved
      expression: variables.spec + variables.labels + variables.annotations + variables.finalizers + variables.owners
  validations:
    - expression: size(variables.reserved) == 0
      messageExpression: "'ReservedField: ' + variables.reserved.join(', ') + ' is for Crossplane to set, and can freeze a grant past its expiry: leave it out, and apply the grant rather than replace it'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-reserved-fields
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-reserved-fields
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicegrants
  matchConditions:
    - name: own-fields-change
      expression: |-
        oldObject == null || !has(oldObject.spec) ||
        dyn(object.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(oldObject.spec) && dyn(oldObject.spec)[key] == dyn(object.spec)[key])) ||
        dyn(oldObject.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(object.spec) && dyn(object.spec)[key] == dyn(oldObject.spec)[key]))
  validations:
    - expression: "![dyn(object.spec)].exists(item, item.exists(key, !(key in ['target', 'subject', 'capability', 'expiresAt', 'reason', 'crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.' + [dyn(object.spec)].map(item, item.filter(key, !(key in ['target', 'subject', 'capability', 'expiresAt', 'reason', 'crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are target, subject, capability, expiresAt, reason)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.target) && item.target != null, item.target).exists(item, item.exists(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.target.' + [dyn(object.spec)].map(item, has(item.target) && item.target != null, item.target).map(item, item.filter(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are team, product, stage, service)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.subject) && item.subject != null, item.subject).exists(item, item.exists(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.subject.' + [dyn(object.spec)].map(item, has(item.subject) && item.subject != null, item.subject).map(item, item.filter(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are team, product, stage, service)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).exists(item, item.exists(key, !(key in ['network', 'references']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.' + [dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, item.filter(key, !(key in ['network', 'references']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are network, references)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).exists(item, item.exists(key, !(key in ['ports', 'protocol', 'http', 'authentication', 'betweenReplicas']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.' + [dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).map(item, item.filter(key, !(key in ['ports', 'protocol', 'http', 'authentication', 'betweenReplicas']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are ports, protocol, http, authentication, betweenReplicas)'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).map(item, has(item.http) && item.http != null, item.http) + [dyn([])])[0].exists(item, item.exists(key, !(key in ['method', 'path']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.http[].' + ([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).map(item, has(item.http) && item.http != null, item.http) + [dyn([])])[0].map(item, item.filter(key, !(key in ['method', 'path']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are method, path)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).map(item, has(item.authentication) && item.authentication != null, item.authentication).exists(item, item.exists(key, !(key in ['mode']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.authentication.' + [dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.network) && item.network != null, item.network).map(item, has(item.authentication) && item.authentication != null, item.authentication).map(item, item.filter(key, !(key in ['mode']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are mode)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).exists(item, item.exists(key, !(key in ['from', 'to']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.' + [dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).map(item, item.filter(key, !(key in ['from', 'to']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are from, to)'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).map(item, has(item.from) && item.from != null, item.from) + [dyn([])])[0].exists(item, item.exists(key, !(key in ['group', 'kind']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.from[].' + ([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).map(item, has(item.from) && item.from != null, item.from) + [dyn([])])[0].map(item, item.filter(key, !(key in ['group', 'kind']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind)'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).map(item, has(item.to) && item.to != null, item.to) + [dyn([])])[0].exists(item, item.exists(key, !(key in ['group', 'kind', 'name']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.to[].' + ([dyn(object.spec)].map(item, has(item.capability) && item.capability != null, item.capability).map(item, has(item.references) && item.references != null, item.references).map(item, has(item.to) && item.to != null, item.to) + [dyn([])])[0].map(item, item.filter(key, !(key in ['group', 'kind', 'name']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind, name)'"
      reason: Forbidden
    - expression: dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('"spec":.*').find('"(expiresAt|reason|network|references|protocol|http|authentication|betweenReplicas|name)":null') == ''
      messageExpression: "'InvalidSpec: ' + dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('\"spec\":.*').find('\"(expiresAt|reason|network|references|protocol|http|authentication|betweenReplicas|name)\":null').split('\"')[1] + ' is empty: give it a value, or remove the line'"
      reason: Forbidden
    - expression: size(dyn(object.spec.capability).?references.?to.orValue([])) == 0
      message: "InvalidSpec: spec.capability.references is not allowed, because this platform composes no ReferenceGrants: remove it, or ask the platform team to set references in servicegrant.yaml"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-shape
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-ceiling-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicegrantceilings
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: "![dyn(object.spec)].exists(item, item.exists(key, !(key in ['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedServices', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'requireApproval', 'maxLifetimeDays']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.' + [dyn(object.spec)].map(item, item.filter(key, !(key in ['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedServices', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'requireApproval', 'maxLifetimeDays']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are appliesTo, allowedNamespaces, deniedNamespaces, deniedTeams, deniedServices, deniedGrants, allowedReferenceKinds, allowedPorts, sameStage, requireHttp, requireApproval, maxLifetimeDays)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.appliesTo) && item.appliesTo != null, item.appliesTo).exists(item, item.exists(key, !(key in ['stages', 'teams', 'betweenTeams']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.appliesTo.' + [dyn(object.spec)].map(item, has(item.appliesTo) && item.appliesTo != null, item.appliesTo).map(item, item.filter(key, !(key in ['stages', 'teams', 'betweenTeams']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are stages, teams, betweenTeams)'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.allowedReferenceKinds) && item.allowedReferenceKinds != null, item.allowedReferenceKinds) + [dyn([])])[0].exists(item, item.exists(key, !(key in ['group', 'kind']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.allowedReferenceKinds[].' + ([dyn(object.spec)].map(item, has(item.allowedReferenceKinds) && item.allowedReferenceKinds != null, item.allowedReferenceKinds) + [dyn([])])[0].map(item, item.filter(key, !(key in ['group', 'kind']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind)'"
      reason: Forbidden
    - expression: dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('"spec":.*').find('"(appliesTo|allowedNamespaces|deniedNamespaces|deniedTeams|deniedServices|deniedGrants|allowedReferenceKinds|allowedPorts|sameStage|requireHttp|requireApproval|maxLifetimeDays|stages|teams|betweenTeams)":null') == ''
      messageExpression: "'InvalidSpec: ' + dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('\"spec\":.*').find('\"(appliesTo|allowedNamespaces|deniedNamespaces|deniedTeams|deniedServices|deniedGrants|allowedReferenceKinds|allowedPorts|sameStage|requireHttp|requireApproval|maxLifetimeDays|stages|teams|betweenTeams)\":null').split('\"')[1] + ' is empty: give it a value, or remove the line'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-ceiling-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-ceiling-shape
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-ceilings
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: platform.refplat.org/v1beta1
    kind: ServiceGrantCeiling
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicegrants
  matchConditions:
    - name: own-fields-change
      expression: |-
        oldObject == null || !has(oldObject.spec) ||
        dyn(object.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(oldObject.spec) && dyn(oldObject.spec)[key] == dyn(object.spec)[key])) ||
        dyn(oldObject.spec).exists(key, !(key in ['crossplane', 'claimRef', 'compositionRef', 'compositionRevisionRef', 'compositionRevisionSelector', 'compositionSelector', 'compositionUpdatePolicy', 'environmentConfigRefs', 'publishConnectionDetailsTo', 'resourceRefs', 'writeConnectionSecretToRef']) && !(key in dyn(object.spec) && dyn(object.spec)[key] == dyn(oldObject.spec)[key]))
  variables:
    - name: parties
      expression: "[dyn(object.spec.target), dyn(object.spec.subject)]"
    - name: applies
      expression: |-
        (dyn(params.spec).?appliesTo.?betweenTeams.orValue(false) == false || object.spec.subject.team != object.spec.target.team) &&
        variables.parties.exists(party,
        (size(dyn(params.spec).?appliesTo.?stages.orValue([])) == 0 || party.stage in dyn(params.spec).?appliesTo.?stages.orValue([])) &&
        (size(dyn(params.spec).?appliesTo.?teams.orValue([])) == 0 || party.team in dyn(params.spec).?appliesTo.?teams.orValue([])))
    - name: deniedTeams
      expression: variables.parties.map(party, party.team).filter(team, team in dyn(params.spec).?deniedTeams.orValue([]))
    - name: deniedServices
      expression: variables.parties.map(party, string(party.team) + '/' + string(party.product) + '/' + string(party.stage) + '/' + string(party.service)).filter(name, name in dyn(params.spec).?deniedServices.orValue([]))
    - name: namespaces
      expression: "variables.parties.map(party, [string(party.team) + '-' + string(party.product) + '-' + string(party.stage)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + '??????')[0])"
    - name: deniedNamespaces
      expression: |-
        variables.namespaces.filter(name, dyn(params.spec).?deniedNamespaces.orValue([]).exists(pattern, name.matches('^' + pattern.replace('*', '.*') + '$')) ||
        (size(dyn(params.spec).?allowedNamespaces.orValue([])) > 0 && !dyn(params.spec).?allowedNamespaces.orValue([]).exists(pattern, name.matches('^' + pattern.replace('*', '.*') + '$') || (name.endsWith('??????') && pattern.matches('([*][0-9a-f]{1,6}|[0-9a-f]{6}|[0-9a-f][*]+)$')))))
    - name: ports
      expression: dyn(object.spec.capability).?network.?ports.orValue([])
    - name: deniedPorts
      expression: variables.ports.filter(port, !(size(dyn(params.spec).?allowedPorts.orValue([])) == 0 || port in dyn(params.spec).?allowedPorts.orValue([])))
    - name: deniedKinds
      expression: |-
        dyn(object.spec.capability).?references.?to.orValue([]).filter(to, size(dyn(params.spec).?allowedReferenceKinds.orValue([])) > 0 &&
        !dyn(params.spec).?allowedReferenceKinds.orValue([]).exists(allowed, allowed.group == to.group && allowed.kind == to.kind))
  validations:
    - expression: "!variables.applies || !(object.metadata.name in dyn(params.spec).?deniedGrants.orValue([]))"
      messageExpression: "'GrantDenied: ceiling ' + params.metadata.name + ' denies this grant by name: ask the platform team to lift it'"
      reason: Forbidden
    - expression: "!variables.applies || size(variables.deniedTeams) == 0"
      messageExpression: "'TeamDenied: ceiling ' + params.metadata.name + ' denies team ' + variables.deniedTeams[0] + ' any grant: ask the platform team to lift it'"
      reason: Forbidden
    - expression: "!variables.applies || size(variables.deniedServices) == 0"
      messageExpression: "'ServiceDenied: ceiling ' + params.metadata.name + ' denies service ' + variables.deniedServices[0] + ' any grant: ask the platform team to lift it'"
      reason: Forbidden
    - expression: "!variables.applies || size(variables.deniedNamespaces) == 0"
      messageExpression: "'NamespaceDenied: ceiling ' + params.metadata.name + ' does not allow namespace ' + variables.deniedNamespaces[0] + ': use another environment, or ask the platform team'"
      reason: Forbidden
    - expression: "!variables.applies || size(variables.deniedPorts) == 0"
      messageExpression: "'PortDenied: ceiling ' + params.metadata.name + ' does not allow port ' + string(variables.deniedPorts[0]) + ': use one of ' + dyn(params.spec).?allowedPorts.orValue([]).map(port, string(port)).join(', ') + ', or ask the platform team'"
      reason: Forbidden
    - expression: "!variables.applies || size(variables.deniedKinds) == 0"
      messageExpression: "'KindDenied: ceiling ' + params.metadata.name + ' does not allow references to ' + variables.deniedKinds[0].kind + (variables.deniedKinds[0].group == '' ? '' : '.' + variables.deniedKinds[0].group) + ': use one of ' + dyn(params.spec).?allowedReferenceKinds.orValue([]).map(allowed, allowed.kind + (allowed.group == '' ? '' : '.' + allowed.group)).join(', ') + ', or ask the platform team'"
      reason: Forbidden
    - expression: "!variables.applies || dyn(params.spec).?sameStage.orValue(false) == false || object.spec.subject.stage == object.spec.target.stage"
      messageExpression: "'StageDenied: ceiling ' + params.metadata.name + ' forbids a call between stages: put both parties in one stage'"
      reason: Forbidden
    - expression: "!variables.applies || dyn(params.spec).?requireHttp.orValue(false) == false || size(variables.ports) == 0 || has(object.spec.capability.network.http)"
      messageExpression: "'HttpRequired: ceiling ' + params.metadata.name + ' forbids opening a whole port: list the routes under spec.capability.network.http'"
      reason: Forbidden
    - expression: "!variables.applies || !has(params.spec.maxLifetimeDays) || has(object.spec.expiresAt)"
      messageExpression: "'LifetimeExceeded: ceiling ' + params.metadata.name + ' limits the life of a grant: write an expiresAt at most ' + string(params.spec.maxLifetimeDays) + ' days from now'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-ceilings
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-ceilings
  validationActions:
    - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-catalog-writers
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicenamespaces
  variables:
    - name: isWriter
      expression: |-
        request.userInfo.username == 'system:serviceaccount:argocd:argocd-application-controller' ||
        request.userInfo.username == 'system:serviceaccount:flux-system:kustomize-controller'
    - name: isBookkeeper
      expression: request.userInfo.username in ['system:serviceaccount:crossplane-system:crossplane', 'system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    - name: ownFieldsChange
      expression: |-
        oldObject == null || dyn(object.metadata).?labels != dyn(oldObject.metadata).?labels ||
        dyn(object).exists(key, !(key in ['metadata']) && !(key in dyn(oldObject) && dyn(oldObject)[key] == dyn(object)[key])) ||
        dyn(oldObject).exists(key, !(key in ['metadata']) && !(key in dyn(object) && dyn(object)[key] == dyn(oldObject)[key]))
  validations:
    - expression: variables.isWriter || (variables.isBookkeeper && !variables.ownFieldsChange)
      messageExpression: "request.userInfo.username + ' is not one of the writers, and may not create or change a ServiceNamespace: commit it to catalog/' + object.metadata.name + '.yaml in the gitops directory'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-catalog-writers
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-catalog-writers
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-catalog-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicenamespaces
  matchConditions:
    - name: entry-changes
      expression: |-
        oldObject == null || dyn(object.metadata).?labels != dyn(oldObject.metadata).?labels ||
        dyn(object).exists(key, !(key in ['metadata']) && !(key in dyn(oldObject) && dyn(oldObject)[key] == dyn(object)[key])) ||
        dyn(oldObject).exists(key, !(key in ['metadata']) && !(key in dyn(object) && dyn(object)[key] == dyn(oldObject)[key]))
  validations:
    - expression: size(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/team'].orValue('')) <= 63 && dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/team'].orValue('').matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
      message: "InvalidSpec: metadata.labels[servicegrant.fn.crossplane.io/team] is missing or not valid: write the team, in up to 63 lower-case letters, digits and hyphens, with no hyphen at either end"
      reason: Forbidden
    - expression: size(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/product'].orValue('')) <= 63 && dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/product'].orValue('').matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
      message: "InvalidSpec: metadata.labels[servicegrant.fn.crossplane.io/product] is missing or not valid: write the product, in up to 63 lower-case letters, digits and hyphens, with no hyphen at either end"
      reason: Forbidden
    - expression: size(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/stage'].orValue('')) <= 63 && dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/stage'].orValue('').matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
      message: "InvalidSpec: metadata.labels[servicegrant.fn.crossplane.io/stage] is missing or not valid: write the stage, in up to 63 lower-case letters, digits and hyphens, with no hyphen at either end"
      reason: Forbidden
    - expression: "!['servicegrant.fn.crossplane.io/former-team', 'servicegrant.fn.crossplane.io/former-product', 'servicegrant.fn.crossplane.io/former-stage'].exists(key, key in dyn(object.metadata).?labels.orValue({})) || size(['servicegrant.fn.crossplane.io/former-team', 'servicegrant.fn.crossplane.io/former-product', 'servicegrant.fn.crossplane.io/former-stage'].filter(key, !(key in dyn(object.metadata).?labels.orValue({}) && size(dyn(object.metadata).?labels.orValue({})[key]) <= 63 && dyn(object.metadata).?labels.orValue({})[key].matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')))) == 0"
      messageExpression: "'InvalidSpec: metadata.labels[' + ['servicegrant.fn.crossplane.io/former-team', 'servicegrant.fn.crossplane.io/former-product', 'servicegrant.fn.crossplane.io/former-stage'].filter(key, !(key in dyn(object.metadata).?labels.orValue({}) && size(dyn(object.metadata).?labels.orValue({})[key]) <= 63 && dyn(object.metadata).?labels.orValue({})[key].matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')))[0] + '] ' + 'is missing or not valid: write the former team, product and stage, all three, or remove them'"
      reason: Forbidden
    - expression: "![dyn(object)].exists(item, item.exists(key, !(key in ['apiVersion', 'kind', 'metadata', 'spec']) || item[key] == null))"
      messageExpression: "'InvalidSpec: ' + [dyn(object)].map(item, item.filter(key, !(key in ['apiVersion', 'kind', 'metadata', 'spec']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are apiVersion, kind, metadata, spec)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].exists(item, item.exists(key, !(key in ['tier', 'allStages', 'services', 'approvals']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.' + [dyn(object.spec)].map(item, item.filter(key, !(key in ['tier', 'allStages', 'services', 'approvals']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are tier, allStages, services, approvals)'"
      reason: Forbidden
    - expression: "![dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services).exists(item, item.exists(key, item[key] == null))"
      messageExpression: "'InvalidSpec: spec.services.' + [dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services).map(item, item.filter(key, item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is empty: give it a value, or remove the line'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services) + [dyn({})]).map(item, item.map(key, item[key] != null, item[key]))[0].exists(item, item.exists(key, !(key in ['podLabels', 'allPods', 'serviceAccount', 'cluster', 'entity', 'hosts', 'cidrs']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.services.*.' + ([dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services) + [dyn({})]).map(item, item.map(key, item[key] != null, item[key]))[0].map(item, item.filter(key, !(key in ['podLabels', 'allPods', 'serviceAccount', 'cluster', 'entity', 'hosts', 'cidrs']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are podLabels, allPods, serviceAccount, cluster, entity, hosts, cidrs)'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services) + [dyn({})]).map(item, item.map(key, item[key] != null, item[key]))[0].map(item, has(item.podLabels) && item.podLabels != null, item.podLabels).exists(item, item.exists(key, item[key] == null))"
      messageExpression: "'InvalidSpec: spec.services.*.podLabels.' + ([dyn(object.spec)].map(item, has(item.services) && item.services != null, item.services) + [dyn({})]).map(item, item.map(key, item[key] != null, item[key]))[0].map(item, has(item.podLabels) && item.podLabels != null, item.podLabels).map(item, item.filter(key, item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is empty: give it a value, or remove the line'"
      reason: Forbidden
    - expression: "!([dyn(object.spec)].map(item, has(item.approvals) && item.approvals != null, item.approvals) + [dyn([])])[0].exists(item, item.exists(key, !(key in ['subject', 'target', 'ports', 'protocol', 'until', 'because']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.approvals[].' + ([dyn(object.spec)].map(item, has(item.approvals) && item.approvals != null, item.approvals) + [dyn([])])[0].map(item, item.filter(key, !(key in ['subject', 'target', 'ports', 'protocol', 'until', 'because']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are subject, target, ports, protocol, until, because)'"
      reason: Forbidden
    - expression: dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('"spec":.*').find('"(tier|allStages|services|approvals|[-a-zA-Z0-9_./]+|podLabels|allPods|serviceAccount|cluster|entity|hosts|cidrs|protocol)":null') == ''
      messageExpression: "'InvalidSpec: ' + dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').find('\"spec\":.*').find('\"(tier|allStages|services|approvals|[-a-zA-Z0-9_./]+|podLabels|allPods|serviceAccount|cluster|entity|hosts|cidrs|protocol)\":null').split('\"')[1] + ' is empty: give it a value, or remove the line'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-catalog-shape
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-catalog-shape
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-former-owners
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: platform.refplat.org/v1beta1
    kind: ServiceGrantCeiling
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - platform.refplat.org
        apiVersions:
          - v1beta1
        operations:
          - UPDATE
        resources:
          - servicenamespaces
  matchConditions:
    - name: former-name-goes
      expression: "[[string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-team'].orValue('')), string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-product'].orValue('')), string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-stage'].orValue(''))]].exists(former, former[0] != '' && former != [string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/former-team'].orValue('')), string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/former-product'].orValue('')), string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/former-stage'].orValue(''))])"
  variables:
    - name: former
      expression: "[string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-team'].orValue('')), string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-product'].orValue('')), string(dyn(oldObject.metadata).?labels[?'servicegrant.fn.crossplane.io/former-stage'].orValue(''))]"
    - name: owner
      expression: "[string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/team'].orValue('')), string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/product'].orValue('')), string(dyn(object.metadata).?labels[?'servicegrant.fn.crossplane.io/stage'].orValue(''))]"
  validations:
    - expression: |-
        !((variables.former[0] in dyn(params.spec).?deniedTeams.orValue([]) && !(variables.owner[0] in dyn(params.spec).?deniedTeams.orValue([]))) ||
        dyn(params.spec).?deniedServices.orValue([]).exists(name, name.startsWith(variables.former.join('/') + '/') && !((variables.owner.join('/') + '/' + name.split('/')[3]) in dyn(params.spec).?deniedServices.orValue([]))))
      messageExpression: "'FormerOwner: ceiling ' + params.metadata.name + ' denies this namespace only by its former name: first add the new name to it. If it is a stop, stop the new name and lift this one'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-former-owners
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-former-owners
  validationActions:
    - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-generated-policies
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - cilium.io
        apiVersions:
          - v2
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - ciliumnetworkpolicies
  matchConditions:
    - name: generated-name
      expression: "(object == null ? oldObject : object).metadata.name.matches('^servicegrant-.+-(egress|ingress)$')"
    - name: not-crossplane
      expression: "!(request.userInfo.username == 'system:serviceaccount:crossplane-system:crossplane')"
  variables:
    - name: isCollector
      expression: request.userInfo.username in ['system:serviceaccount:crossplane-system:crossplane', 'system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    - name: contentChanges
      expression: |-
        dyn(object).exists(key, !(key in ['metadata']) && !(key in dyn(oldObject) && dyn(oldObject)[key] == dyn(object)[key])) ||
        dyn(oldObject).exists(key, !(key in ['metadata']) && !(key in dyn(object) && dyn(object)[key] == dyn(oldObject)[key]))
    - name: metadataChanges
      expression: |-
        dyn(object.metadata).exists(key, !(key in ['finalizers', 'managedFields']) && !(key in dyn(oldObject.metadata) && dyn(oldObject.metadata)[key] == dyn(object.metadata)[key])) ||
        dyn(oldObject.metadata).exists(key, !(key in ['finalizers', 'managedFields']) && !(key in dyn(object.metadata) && dyn(object.metadata)[key] == dyn(oldObject.metadata)[key]))
    - name: dropsFinalizers
      expression: |-
        size(dyn(object.metadata).?finalizers.orValue([])) < size(dyn(oldObject.metadata).?finalizers.orValue([])) &&
        dyn(object.metadata).?finalizers.orValue([]).all(item, item in dyn(oldObject.metadata).?finalizers.orValue([]))
    - name: isRewrite
      expression: dyn(object.metadata) == dyn(oldObject.metadata)
  validations:
    - expression: request.operation != 'CREATE'
      messageExpression: "'the name ' + (object == null ? oldObject : object).metadata.name + ' is reserved for what Crossplane makes of a ServiceGrant: commit the grant, or use another name. After a restore, Crossplane makes it again if the grant still holds'"
      reason: Forbidden
    - expression: |-
        request.operation != 'UPDATE' || (!variables.contentChanges &&
        (variables.isCollector || (!variables.metadataChanges && (variables.dropsFinalizers || variables.isRewrite))))
      messageExpression: "(object == null ? oldObject : object).metadata.name + ' is made from a ServiceGrant, and only Crossplane may change it: edit the grant, or delete this object to have it made again'"
      reason: Forbidden
    - expression: |-
        request.operation != 'DELETE' || variables.isCollector ||
        (request.options == null ? 'Background' : request.options.?orphanDependents.orValue(false) == true ? 'Orphan' :
        request.options.?propagationPolicy.orValue('Background')) == 'Background'
      messageExpression: "(object == null ? oldObject : object).metadata.name + ' would stay in force while it waits for its dependents: delete it with --cascade=background'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-generated-policies
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-generated-policies
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-policy-status
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - cilium.io
        apiVersions:
          - v2
        operations:
          - UPDATE
        resources:
          - ciliumnetworkpolicies/status
  matchConditions:
    - name: reserved-name
      expression: "(object == null ? oldObject : object).metadata.name.matches('^(servicegrant-.+-(egress|ingress)|servicegrant-baseline)$')"
  validations:
    - expression: |-
        authorizer.group('cilium.io').resource('ciliumnetworkpolicies').subresource('status').check('update').allowed() ||
        authorizer.group('cilium.io').resource('ciliumnetworkpolicies').subresource('status').check('patch').allowed()
      messageExpression: "'the status of ' + (object == null ? oldObject : object).metadata.name + ' is Cilium\\'s to write, and takes that right in every namespace'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-policy-status
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-policy-status
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-sweep
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - cilium.io
        apiVersions:
          - v2
        operations:
          - DELETE
        resources:
          - ciliumnetworkpolicies
  matchConditions:
    - name: sweep
      expression: request.userInfo.username == 'system:serviceaccount:crossplane-system:servicegrant-sweep'
  validations:
    - expression: "(object == null ? oldObject : object).metadata.name.matches('^servicegrant-.+-(egress|ingress)$') && has(oldObject.metadata.deletionTimestamp)"
      message: The sweep may only finish the deletion of a generated policy
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-sweep
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-sweep
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicegrant-baselines
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
      - apiGroups:
          - cilium.io
        apiVersions:
          - v2
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - ciliumnetworkpolicies
  matchConditions:
    - name: baseline-name
      expression: "(object == null ? oldObject : object).metadata.name == 'servicegrant-baseline'"
    - name: not-a-writer
      expression: |-
        !(request.userInfo.username == 'system:serviceaccount:argocd:argocd-application-controller' ||
        request.userInfo.username == 'system:serviceaccount:flux-system:kustomize-controller')
  variables:
    - name: contentChanges
      expression: |-
        dyn(object).exists(key, !(key in ['metadata']) && !(key in dyn(oldObject) && dyn(oldObject)[key] == dyn(object)[key])) ||
        dyn(oldObject).exists(key, !(key in ['metadata']) && !(key in dyn(object) && dyn(object)[key] == dyn(oldObject)[key]))
    - name: metadataChanges
      expression: |-
        dyn(object.metadata).exists(key, !(key in ['finalizers', 'managedFields']) && !(key in dyn(oldObject.metadata) && dyn(oldObject.metadata)[key] == dyn(object.metadata)[key])) ||
        dyn(oldObject.metadata).exists(key, !(key in ['finalizers', 'managedFields']) && !(key in dyn(object.metadata) && dyn(object.metadata)[key] == dyn(oldObject.metadata)[key]))
    - name: dropsFinalizers
      expression: |-
        size(dyn(object.metadata).?finalizers.orValue([])) < size(dyn(oldObject.metadata).?finalizers.orValue([])) &&
        dyn(object.metadata).?finalizers.orValue([]).all(item, item in dyn(oldObject.metadata).?finalizers.orValue([]))
    - name: isRewrite
      expression: dyn(object.metadata) == dyn(oldObject.metadata)
  validations:
    - expression: |-
        request.operation == 'DELETE' ? has(namespaceObject.metadata.deletionTimestamp) :
        request.operation == 'UPDATE' && !variables.contentChanges && !variables.metadataChanges &&
        (variables.dropsFinalizers || variables.isRewrite)
      message: "Only the writers may create, change or delete servicegrant-baseline: ask the platform team to edit it under baselines/ in the gitops directory"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicegrant-baselines
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  policyName: servicegrant-baselines
  validationActions:
    - Deny
