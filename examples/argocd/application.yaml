# One Application for ceilings, grants and environments, so that a dependency and its grant arrive in one sync.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: tenants
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.example.com/platform/gitops.git
    targetRevision: main
    path: .
    directory:
      recurse: true
      # Not servicegrant.yaml, which is no cluster object.
      include: '{ceilings,grants,environments}/**'
  syncPolicy:
    # Without prune, deleting a grant's file would revoke nothing.
    automated: { prune: true, selfHeal: true }
    # Where Kyverno enforces dependencies, an environment applied a moment before its grant passes on the retry.
    retry:
      limit: 5
      backoff: { duration: 5s, factor: 2 }
    syncOptions:
      # A grant that admission would refuse today, but that nobody has edited, is left alone.
      - ApplyOutOfSyncOnly=true
