# A Kustomization for each directory, because one refusal stops all of a Kustomization. None depends on
# another, so no fault elsewhere holds up a revocation: what arrives too early passes on its retry.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: servicegrant
  namespace: flux-system
spec:
  url: https://git.example.com/platform/gitops.git
  ref: { branch: main }
  interval: 1m
  # In place of the default list, which would drop a grant in a file such as cloudbuild.yaml.
  ignore: /.github/
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: servicegrant-grants
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: servicegrant }
  path: ./grants
  serviceAccountName: servicegrant
  prune: true
  interval: 5m
  retryInterval: 5s
  wait: true
  # The least that Flux takes. Without controller-patch.yaml, a newer commit can wait this long.
  timeout: 30s
  healthCheckExprs:
    - apiVersion: platform.refplat.org/v1beta1
      kind: ServiceGrant
      # The conditions are still those of an earlier version.
      inProgress: >-
        status.conditions.exists(c, c.type == 'Synced' &&
          has(c.observedGeneration) && c.observedGeneration != metadata.generation)
      failed: >-
        status.conditions.exists(c, c.status == 'False' &&
          (c.type == 'Accepted' && c.reason != 'Expired' ||
          c.type == 'PoliciesValid' && c.reason == 'RejectedByCilium' ||
          c.type == 'Synced'))
      # Expiry is a grant's planned end.
      current: >-
        status.conditions.exists(c,
          c.type == 'Ready' && c.status == 'True' || c.type == 'Accepted' && c.reason == 'Expired')
  patches:
    # The gate passes over this kind, and one that the cluster lacks would stop the sync.
    # If yours has it, remove this patch and add accessgrants to the account's role.
    - target: { kind: AccessGrant }
      patch: |
        { $patch: delete, apiVersion: platform.refplat.org/v1beta1, kind: AccessGrant, metadata: { name: any } }
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: servicegrant-ceilings
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: servicegrant }
  path: ./ceilings
  serviceAccountName: servicegrant
  prune: true
  interval: 5m
  retryInterval: 5s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: servicegrant-catalog
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: servicegrant }
  path: ./catalog
  serviceAccountName: servicegrant
  prune: true
  interval: 5m
  retryInterval: 5s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: servicegrant-environments
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: servicegrant }
  path: ./environments
  serviceAccountName: servicegrant
  prune: true
  interval: 5m
  retryInterval: 5s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: servicegrant-baselines
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: servicegrant }
  path: ./baselines
  serviceAccountName: servicegrant-baselines
  prune: true
  interval: 5m
  retryInterval: 5s
