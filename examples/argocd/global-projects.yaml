# Merge into argocd-cm: kubectl -n argocd patch configmap argocd-cm --patch-file global-projects.yaml
# That replaces globalProjects. If you have some already, add this entry to them.
data:
  globalProjects: |
    - projectName: no-servicegrants
      labelSelector:
        matchExpressions:
          - { key: servicegrant.fn.crossplane.io/writer, operator: DoesNotExist }
