# The gate reports whatever in these three directories could stop their sync.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: tenants
  namespace: argocd
spec:
  project: servicegrant
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.example.com/platform/gitops.git
    targetRevision: main
    path: .
    directory:
      recurse: true
      # Not servicegrant.yaml or a kustomization, which are no cluster objects and would stop every sync.
      include: '{catalog,ceilings,grants}/**'
      exclude: '{*/kustomization.yaml,*/kustomization.yml}'
  syncPolicy:
    # Without prune, deleting a grant's file would revoke nothing. Without allowEmpty, the last one would stay.
    automated: { prune: true, selfHeal: true, allowEmpty: true }
    # A grant applied a moment before its wider ceiling passes on a retry.
    # No newer commit is synced until the retries end, so they are few and short.
    # Do not set refresh: a self-heal that retries would use up the newer commit, and not prune for it.
    retry:
      limit: 3
      backoff: { duration: 2s, factor: 1 }
    syncOptions:
      # A grant that admission would refuse today, but that nobody has edited, is left alone.
      - ApplyOutOfSyncOnly=true
      # A kind that the cluster lacks, such as AccessGrant, fails by itself and does not stop the rest.
      - SkipDryRunOnMissingResource=true
---
# Apart from the grants, so that no fault in a baseline holds up a revocation.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: baselines
  namespace: argocd
spec:
  project: servicegrant-baselines
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.example.com/platform/gitops.git
    targetRevision: main
    path: .
    directory:
      recurse: true
      include: 'baselines/**'
      exclude: '{*/kustomization.yaml,*/kustomization.yml}'
  syncPolicy:
    automated: { prune: true, selfHeal: true, allowEmpty: true }
    retry:
      limit: 3
      backoff: { duration: 2s, factor: 1 }
---
# Apart too, because one object of a kind that the project forbids stops a whole sync.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: environments
  namespace: argocd
spec:
  project: servicegrant
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.example.com/platform/gitops.git
    targetRevision: main
    path: .
    directory:
      recurse: true
      include: 'environments/**'
      exclude: '{*/kustomization.yaml,*/kustomization.yml}'
  syncPolicy:
    automated: { prune: true, selfHeal: true, allowEmpty: true }
    # Kyverno may refuse a dependency until the other Application has stored its grant, up to one poll later.
    retry:
      limit: 20
      backoff: { duration: 2s, factor: 2, maxDuration: 15s }
    syncOptions:
      - ApplyOutOfSyncOnly=true
