# Written by `npm run generate`: edit the source, not this file.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:stop
  labels:
    app.kubernetes.io/part-of: servicegrant
rules:
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrantceilings
    verbs:
      - list
      - create
      - delete
  - apiGroups:
      - cilium.io
    resources:
      - ciliumnetworkpolicies
    verbs:
      - list
      - delete
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - referencegrants
    verbs:
      - list
      - delete
  - apiGroups:
      - solar.opendefense.cloud
    resources:
      - referencegrants
    verbs:
      - list
      - delete
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrants
    verbs:
      - list
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicenamespaces
    verbs:
      - list
  - apiGroups:
      - cilium.io
    resources:
      - ciliumclusterwidenetworkpolicies
    verbs:
      - list
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - list
  - apiGroups:
      - policy.networking.k8s.io
    resources:
      - clusternetworkpolicies
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - list
    resourceNames:
      - cilium-config
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:doctor
  labels:
    app.kubernetes.io/part-of: servicegrant
rules:
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrants
    verbs:
      - list
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicenamespaces
    verbs:
      - list
  - apiGroups:
      - cilium.io
    resources:
      - ciliumclusterwidenetworkpolicies
    verbs:
      - list
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - list
  - apiGroups:
      - policy.networking.k8s.io
    resources:
      - clusternetworkpolicies
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - list
  - apiGroups:
      - cilium.io
    resources:
      - ciliumnetworkpolicies
    verbs:
      - list
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - referencegrants
    verbs:
      - list
  - apiGroups:
      - solar.opendefense.cloud
    resources:
      - referencegrants
    verbs:
      - list
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrantceilings
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - list
    resourceNames:
      - cilium-config
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
    resourceNames:
      - crossplane-leader-election-core
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - servicegrantceilings.platform.refplat.org
      - servicenamespaces.platform.refplat.org
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - validatingadmissionpolicies
    verbs:
      - get
    resourceNames:
      - servicegrant-writers
      - servicegrant-deletion
      - servicegrant-reserved-fields
      - servicegrant-shape
      - servicegrant-ceiling-shape
      - servicegrant-ceilings
      - servicegrant-catalog-writers
      - servicegrant-catalog-shape
      - servicegrant-former-owners
      - servicegrant-generated-policies
      - servicegrant-policy-status
      - servicegrant-sweep
      - servicegrant-baselines
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - validatingadmissionpolicybindings
    verbs:
      - get
    resourceNames:
      - servicegrant-writers
      - servicegrant-deletion
      - servicegrant-reserved-fields
      - servicegrant-shape
      - servicegrant-ceiling-shape
      - servicegrant-ceilings
      - servicegrant-catalog-writers
      - servicegrant-catalog-shape
      - servicegrant-former-owners
      - servicegrant-generated-policies
      - servicegrant-policy-status
      - servicegrant-sweep
      - servicegrant-baselines
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - get
    resourceNames:
      - servicegrant:crossplane
      - servicegrant:sweep
      - servicegrant:stop
      - servicegrant:doctor
  - apiGroups:
      - pkg.crossplane.io
    resources:
      - deploymentruntimeconfigs
    verbs:
      - get
    resourceNames:
      - function-servicegrant
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
    resourceNames:
      - function-servicegrant
  - apiGroups:
      - pkg.crossplane.io
    resources:
      - functions
    verbs:
      - get
    resourceNames:
      - platform-function-servicegrant
  - apiGroups:
      - apiextensions.crossplane.io
    resources:
      - compositeresourcedefinitions
    verbs:
      - get
    resourceNames:
      - servicegrants.platform.refplat.org
  - apiGroups:
      - apiextensions.crossplane.io
    resources:
      - compositions
    verbs:
      - get
    resourceNames:
      - servicegrants.platform.refplat.org
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - get
    resourceNames:
      - servicegrant-sweep
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings
    verbs:
      - get
    resourceNames:
      - servicegrant:sweep
  - apiGroups:
      - batch
    resources:
      - cronjobs
    verbs:
      - get
    resourceNames:
      - servicegrant-sweep
