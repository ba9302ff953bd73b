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
      expression: request.userInfo.username in ['system:serviceaccount:argocd:argocd-application-controller', 'system:serviceaccount:flux-system:kustomize-controller']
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
        request.options == null ||
        (request.options.?propagationPolicy.orValue('') != 'Orphan' && request.options.?orphanDependents.orValue(false) != true)
      message: "Orphaning would leave the grant's policies live for ever: delete it without --cascade=orphan"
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
    - expression: "![dyn(object.spec).target].exists(item, item.exists(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.target.' + [dyn(object.spec).target].map(item, item.filter(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are team, product, stage, service)'"
    - expression: "![dyn(object.spec).subject].exists(item, item.exists(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.subject.' + [dyn(object.spec).subject].map(item, item.filter(key, !(key in ['team', 'product', 'stage', 'service']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are team, product, stage, service)'"
    - expression: "![dyn(object.spec).capability].exists(item, item.exists(key, !(key in ['network', 'references']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.' + [dyn(object.spec).capability].map(item, item.filter(key, !(key in ['network', 'references']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are network, references)'"
    - expression: "!(has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null ? [dyn(object.spec).capability.network] : []).exists(item, item.exists(key, !(key in ['ports', 'protocol', 'http', 'authentication']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.' + (has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null ? [dyn(object.spec).capability.network] : []).map(item, item.filter(key, !(key in ['ports', 'protocol', 'http', 'authentication']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are ports, protocol, http, authentication)'"
    - expression: "!(has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null && has(dyn(object.spec).capability.network.http) && dyn(object.spec).capability.network.http != null ? dyn(object.spec).capability.network.http : []).exists(item, item.exists(key, !(key in ['method', 'path']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.http[].' + (has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null && has(dyn(object.spec).capability.network.http) && dyn(object.spec).capability.network.http != null ? dyn(object.spec).capability.network.http : []).map(item, item.filter(key, !(key in ['method', 'path']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are method, path)'"
    - expression: "!(has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null && has(dyn(object.spec).capability.network.authentication) && dyn(object.spec).capability.network.authentication != null ? [dyn(object.spec).capability.network.authentication] : []).exists(item, item.exists(key, !(key in ['mode']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.network.authentication.' + (has(dyn(object.spec).capability.network) && dyn(object.spec).capability.network != null && has(dyn(object.spec).capability.network.authentication) && dyn(object.spec).capability.network.authentication != null ? [dyn(object.spec).capability.network.authentication] : []).map(item, item.filter(key, !(key in ['mode']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are mode)'"
    - expression: "!(has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? [dyn(object.spec).capability.references] : []).exists(item, item.exists(key, !(key in ['from', 'to']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.' + (has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? [dyn(object.spec).capability.references] : []).map(item, item.filter(key, !(key in ['from', 'to']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are from, to)'"
    - expression: "!(has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? dyn(object.spec).capability.references.from : []).exists(item, item.exists(key, !(key in ['group', 'kind']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.from[].' + (has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? dyn(object.spec).capability.references.from : []).map(item, item.filter(key, !(key in ['group', 'kind']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind)'"
    - expression: "!(has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? dyn(object.spec).capability.references.to : []).exists(item, item.exists(key, !(key in ['group', 'kind', 'name']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.capability.references.to[].' + (has(dyn(object.spec).capability.references) && dyn(object.spec).capability.references != null ? dyn(object.spec).capability.references.to : []).map(item, item.filter(key, !(key in ['group', 'kind', 'name']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind, name)'"
    - expression: size(['expiresAt', 'reason', 'network', 'references', 'protocol', 'http', 'authentication', 'name'].filter(key, dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('"' + key + '":null'))) == 0
      messageExpression: "'InvalidSpec: ' + ['expiresAt', 'reason', 'network', 'references', 'protocol', 'http', 'authentication', 'name'].filter(key, dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('\"' + key + '\":null'))[0] + ' is empty: give it a value, or remove the line'"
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
    - expression: "![dyn(object.spec)].exists(item, item.exists(key, !(key in ['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'maxLifetimeDays']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.' + [dyn(object.spec)].map(item, item.filter(key, !(key in ['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'maxLifetimeDays']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are appliesTo, allowedNamespaces, deniedNamespaces, deniedTeams, deniedGrants, allowedReferenceKinds, allowedPorts, sameStage, requireHttp, maxLifetimeDays)'"
    - expression: "!(has(dyn(object.spec).appliesTo) && dyn(object.spec).appliesTo != null ? [dyn(object.spec).appliesTo] : []).exists(item, item.exists(key, !(key in ['stages', 'teams']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.appliesTo.' + (has(dyn(object.spec).appliesTo) && dyn(object.spec).appliesTo != null ? [dyn(object.spec).appliesTo] : []).map(item, item.filter(key, !(key in ['stages', 'teams']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are stages, teams)'"
    - expression: "!(has(dyn(object.spec).allowedReferenceKinds) && dyn(object.spec).allowedReferenceKinds != null ? dyn(object.spec).allowedReferenceKinds : []).exists(item, item.exists(key, !(key in ['group', 'kind']) || item[key] == null))"
      messageExpression: "'InvalidSpec: spec.allowedReferenceKinds[].' + (has(dyn(object.spec).allowedReferenceKinds) && dyn(object.spec).allowedReferenceKinds != null ? dyn(object.spec).allowedReferenceKinds : []).map(item, item.filter(key, !(key in ['group', 'kind']) || item[key] == null)).filter(keys, size(keys) > 0)[0][0] + ' is unknown or empty: correct or remove it (the fields here are group, kind)'"
    - expression: size(['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'maxLifetimeDays', 'stages', 'teams'].filter(key, dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('"' + key + '":null'))) == 0
      messageExpression: "'InvalidSpec: ' + ['appliesTo', 'allowedNamespaces', 'deniedNamespaces', 'deniedTeams', 'deniedGrants', 'allowedReferenceKinds', 'allowedPorts', 'sameStage', 'requireHttp', 'maxLifetimeDays', 'stages', 'teams'].filter(key, dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').contains('\"' + key + '\":null'))[0] + ' is empty: give it a value, or remove the line'"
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
        variables.parties.exists(party,
        (size(dyn(params.spec).?appliesTo.?stages.orValue([])) == 0 || party.stage in dyn(params.spec).?appliesTo.?stages.orValue([])) &&
        (size(dyn(params.spec).?appliesTo.?teams.orValue([])) == 0 || party.team in dyn(params.spec).?appliesTo.?teams.orValue([])))
    - name: deniedTeams
      expression: variables.parties.map(party, party.team).filter(team, team in dyn(params.spec).?deniedTeams.orValue([]))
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
    - expression: "!variables.applies || size(variables.deniedTeams) == 0"
      messageExpression: "'TeamDenied: ceiling ' + params.metadata.name + ' denies team ' + variables.deniedTeams[0] + ' any grant: ask the platform team to lift it'"
    - expression: "!variables.applies || size(variables.deniedNamespaces) == 0"
      messageExpression: "'NamespaceDenied: ceiling ' + params.metadata.name + ' does not allow namespace ' + variables.deniedNamespaces[0] + ': use another environment, or ask the platform team'"
    - expression: "!variables.applies || size(variables.deniedPorts) == 0"
      messageExpression: "'PortDenied: ceiling ' + params.metadata.name + ' does not allow port ' + string(variables.deniedPorts[0]) + ': use one of ' + dyn(params.spec).?allowedPorts.orValue([]).map(port, string(port)).join(', ') + ', or ask the platform team'"
    - expression: "!variables.applies || size(variables.deniedKinds) == 0"
      messageExpression: "'KindDenied: ceiling ' + params.metadata.name + ' does not allow references to ' + variables.deniedKinds[0].kind + (variables.deniedKinds[0].group == '' ? '' : '.' + variables.deniedKinds[0].group) + ': use one of ' + dyn(params.spec).?allowedReferenceKinds.orValue([]).map(allowed, allowed.kind + (allowed.group == '' ? '' : '.' + allowed.group)).join(', ') + ', or ask the platform team'"
    - expression: "!variables.applies || dyn(params.spec).?sameStage.orValue(false) == false || object.spec.subject.stage == object.spec.target.stage"
      messageExpression: "'StageDenied: ceiling ' + params.metadata.name + ' forbids a call between stages: put both parties in one stage'"
    - expression: "!variables.applies || dyn(params.spec).?requireHttp.orValue(false) == false || size(variables.ports) == 0 || has(object.spec.capability.network.http)"
      messageExpression: "'HttpRequired: ceiling ' + params.metadata.name + ' forbids opening a whole port: list the routes under spec.capability.network.http'"
    - expression: "!variables.applies || !has(params.spec.maxLifetimeDays) || has(object.spec.expiresAt)"
      messageExpression: "'LifetimeExceeded: ceiling ' + params.metadata.name + ' limits the life of a grant: write an expiresAt at most ' + string(params.spec.maxLifetimeDays) + ' days from now'"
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
