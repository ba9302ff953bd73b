# Every field has a default, and the file itself is optional.
apiVersion: servicegrant.fn.crossplane.io/v1beta1
kind: Settings
environments:
  kind: XEnvironment
  regulatedTiers: [hipaa, pci]
