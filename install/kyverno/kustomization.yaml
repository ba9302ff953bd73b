# Written by `npm run generate`: edit the source, not this file.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policies.yaml
