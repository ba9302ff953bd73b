apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: releases-to-components
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: components }
  subject: { team: alpha, product: shop, stage: dev, service: releases }
  capability:
    references:
      from: [{ group: solar.opendefense.cloud, kind: Release }]
      to: [{ group: solar.opendefense.cloud, kind: ComponentVersion }]
  reason: The shop deploys the label printer that dispatch publishes
