# Merge into the gitops directory's settings, and generate the installation again.
apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
# Not the controller's own account, which every Kustomization that names none writes with.
writers:
  - system:serviceaccount:flux-system:servicegrant
  - system:serviceaccount:flux-system:servicegrant-baselines
install:
  # Flux applies and prunes nothing while admission refuses one grant. The function still refuses it.
  ceilingAdmission: Warn
