# Every Application writes as the one controller, so admission cannot tell them apart. These projects do.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: servicegrant
  namespace: argocd
  labels:
    servicegrant.fn.crossplane.io/writer: 'true'
spec:
  description: The gitops repository, and only the kinds that its gate knows.
  sourceRepos: [https://git.example.com/platform/gitops.git]
  destinations:
    - { server: https://kubernetes.default.svc, namespace: '*' }
  clusterResourceWhitelist:
    - { group: platform.refplat.org, kind: ServiceGrant }
    - { group: platform.refplat.org, kind: ServiceGrantCeiling }
    - { group: platform.refplat.org, kind: ServiceNamespace }
    - { group: platform.refplat.org, kind: XEnvironment }
    - { group: platform.refplat.org, kind: AccessGrant }
  namespaceResourceWhitelist:
    - { group: platform.refplat.org, kind: XEnvironment }
    - { group: platform.refplat.org, kind: AccessGrant }
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: servicegrant-baselines
  namespace: argocd
spec:
  description: The same repository, and only network policies.
  sourceRepos: [https://git.example.com/platform/gitops.git]
  destinations:
    - { server: https://kubernetes.default.svc, namespace: '*' }
  clusterResourceWhitelist:
    - { group: cilium.io, kind: CiliumClusterwideNetworkPolicy }
  namespaceResourceWhitelist:
    - { group: cilium.io, kind: CiliumNetworkPolicy }
    - { group: networking.k8s.io, kind: NetworkPolicy }
---
# global-projects.yaml has every project without that label inherit this one, `default` and later ones too.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: no-servicegrants
  namespace: argocd
spec:
  description: Keeps grants, ceilings and catalog entries from every other project.
  clusterResourceBlacklist:
    - { group: platform.refplat.org, kind: ServiceGrant }
    - { group: platform.refplat.org, kind: ServiceGrantCeiling }
    - { group: platform.refplat.org, kind: ServiceNamespace }
