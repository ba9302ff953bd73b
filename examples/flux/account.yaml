apiVersion: v1
kind: ServiceAccount
metadata:
  name: servicegrant
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:flux
rules:
  - apiGroups: [platform.refplat.org]
    resources: [servicegrants, servicegrantceilings, servicenamespaces, xenvironments]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: servicegrant:flux
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'servicegrant:flux' }
subjects:
  - { kind: ServiceAccount, name: servicegrant, namespace: flux-system }
---
# An account of its own, so that nothing among the grants or environments is applied as a policy.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: servicegrant-baselines
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:flux-baselines
rules:
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies, ciliumclusterwidenetworkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: servicegrant:flux-baselines
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'servicegrant:flux-baselines' }
subjects:
  - { kind: ServiceAccount, name: servicegrant-baselines, namespace: flux-system }
