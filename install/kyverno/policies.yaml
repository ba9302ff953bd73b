# Written by `npm run generate`: edit the source, not this file.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:kyverno
  labels:
    app.kubernetes.io/part-of: servicegrant
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
    rbac.kyverno.io/aggregate-to-reports-controller: "true"
rules:
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrants
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - platform.refplat.org
    resources:
      - xenvironments
    verbs:
      - get
      - list
      - watch
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: servicegrant-parties
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  validationActions:
    - Deny
  evaluation:
    admission:
      enabled: true
    background:
      enabled: false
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
      expression: "[dyn(object.spec.target), dyn(object.spec.subject)].map(id, {'id': dyn(id), 'space': dyn([string(id.team) + '-' + string(id.product) + '-' + string(id.stage)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0])})"
    - name: environments
      expression: dyn(resource.List('platform.refplat.org/v1beta1', 'xenvironments', '').items)
    - name: claims
      expression: |-
        variables.environments.filter(item, has(item.spec) && has(item.spec.team) && has(item.spec.product) && has(item.spec.stage) && dyn(item.spec.?customer.orValue('')) in [dyn(''), dyn(null)])
        .map(item, {'id': dyn(item.spec), 'space': dyn([string(item.spec.team) + '-' + string(item.spec.product) + '-' + string(item.spec.stage)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0])})
        .filter(claim, variables.parties.exists(party, party.space == claim.space))
    - name: rivals
      expression: variables.claims.filter(claim, variables.parties.exists(party, party.space == claim.space && !(party.id.?team == claim.id.?team && party.id.?product == claim.id.?product && party.id.?stage == claim.id.?stage)))
    - name: regulated
      expression: variables.claims.filter(claim, string(claim.id.?tier.orValue('standard')).trim().lowerAscii() in ['hipaa', 'pci'])
  validations:
    - expression: size(variables.rivals) == 0
      messageExpression: "'NamespaceConflict: namespace ' + string(variables.rivals[0].space) + ' belongs to ' + string(variables.rivals[0].id.team) + '/' + string(variables.rivals[0].id.product) + '/' + string(variables.rivals[0].id.stage) + ': name its owner, or ask the platform team to rename one'"
    - expression: size(variables.regulated) == 0
      messageExpression: "'RegulatedTier: ' + string(variables.regulated[0].id.team) + '/' + string(variables.regulated[0].id.product) + '/' + string(variables.regulated[0].id.stage) + ' has a regulated tier, which no grant may touch: ask the platform team for another way'"
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: servicegrant-dependencies
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Fail
  validationActions:
    - Audit
  evaluation:
    admission:
      enabled: true
    background:
      enabled: false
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
          - xenvironments
  variables:
    - name: before
      expression: "oldObject == null || !(dyn(oldObject).?spec.?team == dyn(object).?spec.?team && dyn(oldObject).?spec.?product == dyn(object).?spec.?product && dyn(oldObject).?spec.?stage == dyn(object).?spec.?stage) ? dyn([]) : dyn(oldObject).?spec.?dependencies.orValue([])"
    - name: added
      expression: dyn(object).?spec.?dependencies.orValue([]).filter(target, !variables.before.exists(known, known.?team == target.?team && known.?product == target.?product && known.?stage == target.?stage && known.?service == target.?service))
    - name: grants
      expression: dyn(resource.List('platform.refplat.org/v1beta1', 'servicegrants', '').items)
    - name: live
      expression: |-
        variables.grants.filter(grant, dyn(object.spec.?customer.orValue('')) in [dyn(''), dyn(null)] && !has(grant.metadata.deletionTimestamp) &&
        grant.spec.subject.?team == object.spec.?team && grant.spec.subject.?product == object.spec.?product && grant.spec.subject.?stage == object.spec.?stage &&
        (!has(grant.spec.expiresAt) || (grant.spec.expiresAt != null && (grant.spec.expiresAt.startsWith('9999') ||
        timestamp(size(grant.spec.expiresAt) == 10 ? grant.spec.expiresAt + 'T00:00:00Z' : grant.spec.expiresAt) > time.now()))))
    - name: missing
      expression: variables.added.filter(target, !variables.live.exists(grant, grant.spec.target.?team == target.?team && grant.spec.target.?product == target.?product && grant.spec.target.?stage == target.?stage && grant.spec.target.?service == target.?service))
  validations:
    - expression: size(variables.missing) == 0
      messageExpression: "'NotGranted: ' + variables.missing.map(target, string(target.team) + '/' + string(target.product) + '/' + string(target.stage) + '/' + string(target.service) + ' is not granted: ask team ' + string(target.team) + ' to create grants/' + string(target.team) + '/' + [string(object.spec.team) + '-' + string(object.spec.product) + '-' + string(object.spec.stage) + '-to-' + string(target.service)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0] + '.yaml').join('; ')"
