apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
# This cluster has no environment kind, so the catalog alone says whose each namespace is.
catalog: true
acceptedWarnings:
  - reason: Ungoverned
    file: baseline/*
    because: Metrics and traces are the platform's traffic, and need no team's consent.
