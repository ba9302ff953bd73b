apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
references:
  apiVersion: solar.opendefense.cloud/v1alpha1
