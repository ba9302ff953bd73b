apiVersion: solar.opendefense.cloud/v1alpha1
kind: Release
metadata:
  name: label-printer
  namespace: alpha-shop-dev
spec:
  componentVersionRef: { name: label-printer-v1-2-0 }
  componentVersionNamespace: bravo-dispatch-dev
