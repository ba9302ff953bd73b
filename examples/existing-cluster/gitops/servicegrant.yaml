apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
# This cluster has no environment kind, so the catalog alone says whose each namespace is.
catalog: true
