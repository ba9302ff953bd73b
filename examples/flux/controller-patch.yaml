# Add to flux-system/kustomization.yaml. Without it, a revocation waits for the last commit's health checks.
patches:
  - target: { kind: Deployment, name: kustomize-controller }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --feature-gates=CancelHealthCheckOnNewRevision=true
