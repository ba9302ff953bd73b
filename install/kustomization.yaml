# Written by `npm run generate`: edit the source, not this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ceiling-crd.yaml
  - catalog-crd.yaml
  - admission.yaml
  - crossplane.yaml
  - sweep.yaml
  - operators.yaml
