# Lets the payment server reach the card provider. It only adds an allow, so it is safe to apply at any time.
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: card-provider
  namespace: payments-prod
spec:
  endpointSelector:
    matchLabels: { app.kubernetes.io/name: payment, app.kubernetes.io/component: server }
  enableDefaultDeny: { egress: false }
  egress:
    - toFQDNs: [{ matchName: api.cards.example }]
      toPorts:
        - ports: [{ port: '443', protocol: TCP }]
