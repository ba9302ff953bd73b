# A Velero schedule that leaves out what git and Crossplane make again. Copy its two filters into yours.
apiVersion: velero.io/v1
kind: Schedule
metadata:
  name: nightly
  namespace: velero
spec:
  schedule: 0 2 * * *
  template:
    # GitOps restores these. Ceilings stay in, because an emergency stop is not in git.
    excludedResources:
      - servicegrants.platform.refplat.org
      - servicenamespaces.platform.refplat.org
    # Every generated policy and ReferenceGrant has this label.
    labelSelector:
      matchExpressions:
        - key: servicegrant.fn.crossplane.io/grant
          operator: DoesNotExist
