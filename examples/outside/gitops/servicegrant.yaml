apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
catalog: true
isolation: Baseline
