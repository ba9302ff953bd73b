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
    - name: environments
      expression: |-
        dyn(resource.List('platform.refplat.org/v1beta1', 'xenvironments', '').items)
        .filter(item, has(item.spec) && ['team', 'product', 'stage'].all(key, (key in item.spec && type(item.spec[key]) == string && size(item.spec[key]) <= 63 && item.spec[key].matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))) &&
        (!has(item.spec.tier) || item.spec.tier == null || type(item.spec.tier) == string) && dyn(item.spec.?customer.orValue('')) in [dyn(''), dyn(null)])
        .map(item, {'id': dyn(item.spec), 'space': dyn([string(item.spec.team) + '-' + string(item.spec.product) + '-' + string(item.spec.stage)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0]), 'regulated': dyn((has(item.spec.tier) && item.spec.tier != null ? string(item.spec.tier) : 'standard').trim().lowerAscii() in ['hipaa', 'pci'])})
    - name: placed
      expression: "[dyn(object.spec.target), dyn(object.spec.subject)].map(id, {'id': dyn(id), 'space': dyn([string(id.team) + '-' + string(id.product) + '-' + string(id.stage)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0]), 'entries': dyn([])})"
    - name: refusals
      expression: |-
        variables.placed.map(party, {'id': dyn(party.id), 'space': dyn(party.space), 'entries': dyn(party.entries), 'owners': dyn(party.entries + variables.environments.filter(other, other.space == party.space || party.entries.exists(entry, entry.id.?team == other.id.?team && entry.id.?product == other.id.?product && entry.id.?stage == other.id.?stage)))})
        .map(party, {'id': dyn(party.id), 'space': dyn(party.space), 'entries': dyn(party.entries), 'rivals': dyn(party.owners.filter(other, !(other.id.?team == party.id.?team && other.id.?product == party.id.?product && other.id.?stage == party.id.?stage))), 'regulated': dyn(party.owners.filter(other, other.regulated))})
        .map(party, size(party.entries) > 1 ? 'NamespaceConflict: the catalog puts ' + string(party.id.team) + '/' + string(party.id.product) + '/' + string(party.id.stage) + ' in both ' + string(party.entries[0].space) + ' and ' + string(party.entries[1].space) + ': ask the platform team to give one entry another product or stage' :
        size(party.rivals) > 0 ? 'NamespaceConflict: namespace ' + string(party.space) + ' belongs to ' + string(party.rivals[0].id.team) + '/' + string(party.rivals[0].id.product) + '/' + string(party.rivals[0].id.stage) + ': name its owner, or ask the platform team to rename one' :
        size(party.regulated) > 0 ? 'RegulatedTier: ' + string(party.regulated[0].id.team) + '/' + string(party.regulated[0].id.product) + '/' + string(party.regulated[0].id.stage) + ' has a regulated tier, where a grant needs an approval: ask the platform team for the one that servicegrant check prints' :
        '')
        .filter(refusal, refusal != '')
  validations:
    - expression: size(variables.refusals) == 0
      messageExpression: string(variables.refusals[0])
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: servicegrant-dependencies
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  failurePolicy: Ignore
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
  matchConditions:
    - name: dependencies-change
      expression: |-
        [[dyn(dyn(object).?spec.?dependencies.orValue([]))].map(value, type(value) == list ? value : value == null ? dyn([]) : dyn([value]))[0]].exists(now,
        [(oldObject != null && dyn(oldObject).?spec.?team == dyn(object).?spec.?team && dyn(oldObject).?spec.?product == dyn(object).?spec.?product && dyn(oldObject).?spec.?stage == dyn(object).?spec.?stage && dyn(oldObject).?spec.?customer == dyn(object).?spec.?customer ? [dyn(dyn(oldObject).?spec.?dependencies.orValue([]))].map(value, type(value) == list ? value : value == null ? dyn([]) : dyn([value]))[0] : dyn([]))].exists(before,
        now.exists(target, !(target in before)) || before.exists(target, !(target in now))))
  variables:
    - name: declared
      expression: "[dyn(dyn(object).?spec.?dependencies.orValue([]))].map(value, type(value) == list ? value : value == null ? dyn([]) : dyn([value]))[0]"
    - name: exempt
      expression: dyn([])
    - name: judged
      expression: variables.declared.filter(target, !variables.exempt.exists(known, known == target || (type(known) == map && type(target) == map && known.?team == target.?team && known.?product == target.?product && known.?stage == target.?stage && known.?service == target.?service)))
    - name: malformed
      expression: variables.judged.filter(target, type(target) != map || size(['team', 'product', 'stage', 'service'].filter(key, !(key in target && type(target[key]) == string && size(target[key]) <= 63 && target[key].matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')))) > 0)
    - name: grants
      expression: dyn(resource.List('platform.refplat.org/v1beta1', 'servicegrants', '').items)
    - name: live
      expression: |-
        variables.grants.filter(grant, grant.spec.subject.?team == object.spec.?team && grant.spec.subject.?product == object.spec.?product && grant.spec.subject.?stage == object.spec.?stage &&
        dyn(object.spec.?customer.orValue('')) in [dyn(''), dyn(null)] && has(grant.spec.capability.network) && !has(grant.metadata.deletionTimestamp) &&
        (!has(grant.spec.expiresAt) || (grant.spec.expiresAt != null && (grant.spec.expiresAt.startsWith('9999') ||
        timestamp(size(grant.spec.expiresAt) == 10 ? grant.spec.expiresAt + 'T00:00:00Z' : grant.spec.expiresAt) > time.now()))))
    - name: missing
      expression: variables.judged.filter(target, !variables.live.exists(grant, grant.spec.target.?team == target.?team && grant.spec.target.?product == target.?product && grant.spec.target.?stage == target.?stage && grant.spec.target.?service == target.?service))
  validations:
    - expression: size(variables.judged) == 0 || type(dyn(dyn(object).?spec.?dependencies.orValue([]))) == list
      message: "InvalidSpec: spec.dependencies is not a list: write [{ team: ..., product: ..., stage: ..., service: ... }]"
    - expression: size(variables.malformed) == 0
      messageExpression: |-
        'InvalidSpec: ' + variables.malformed.map(target, type(target) != map ? 'spec.dependencies[' + string(variables.declared.indexOf(target)) + ']' + ' is not a map: write { team: ..., product: ..., stage: ..., service: ... }' :
        'spec.dependencies[' + string(variables.declared.indexOf(target)) + ']' + '.' + ['team', 'product', 'stage', 'service'].filter(key, !(key in target && type(target[key]) == string && size(target[key]) <= 63 && target[key].matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')))[0] + ' is missing or not a name: write lower-case letters, digits and hyphens').join('; ')
    - expression: size(variables.missing) == 0
      messageExpression: "'NotGranted: ' + variables.missing.map(target, string(target.team) + '/' + string(target.product) + '/' + string(target.stage) + '/' + string(target.service) + ' is not granted: ask team ' + string(target.team) + ' to create grants/' + string(target.team) + '/' + [string(object.spec.team) + '-' + string(object.spec.product) + '-' + string(object.spec.stage) + '-to-' + string(target.service)].map(full, size(full) <= 63 ? full : full.substring(0, 56) + '-' + sha256(full).substring(0, 6))[0] + '.yaml').join('; ')"
