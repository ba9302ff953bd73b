namespace: alpha-shop-dev
resources:
  - policies.yaml
