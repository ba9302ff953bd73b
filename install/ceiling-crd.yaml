# Written by `npm run generate`: edit the source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicegrantceilings.platform.refplat.org
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  group: platform.refplat.org
  scope: Cluster
  names:
    kind: ServiceGrantCeiling
    plural: servicegrantceilings
    singular: servicegrantceiling
    listKind: ServiceGrantCeilingList
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: The platform's limit on grants. Tightening it revokes the live grants that exceed it.
          type: object
          required:
            - spec
          properties:
            spec:
              description: What no grant may exceed. An absent or empty list restricts nothing.
              type: object
              properties:
                appliesTo:
                  description: The ceiling applies when either party matches every list given. Omit it for all grants.
                  type: object
                  properties:
                    stages:
                      description: The stages that a party must be in.
                      maxItems: 256
                      type: array
                      items:
                        description: A stage.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      nullable: true
                    teams:
                      description: The teams that a party must belong to.
                      maxItems: 256
                      type: array
                      items:
                        description: A team.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      nullable: true
                    betweenTeams:
                      description: It passes over grants between one team's own pods.
                      type: boolean
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                allowedNamespaces:
                  description: Both parties must be in one of these.
                  maxItems: 256
                  type: array
                  items:
                    description: A namespace, in which * stands for any run of characters.
                    type: string
                    maxLength: 63
                    pattern: ^[-a-z0-9*]+$
                  nullable: true
                deniedNamespaces:
                  description: Neither party may be in one of these.
                  maxItems: 256
                  type: array
                  items:
                    description: A namespace, in which * stands for any run of characters.
                    type: string
                    maxLength: 63
                    pattern: ^[-a-z0-9*]+$
                  nullable: true
                deniedTeams:
                  description: Teams that may be neither party.
                  maxItems: 256
                  type: array
                  items:
                    description: A team.
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  nullable: true
                deniedServices:
                  description: Services that may be neither party.
                  maxItems: 256
                  type: array
                  items:
                    description: A service.
                    type: string
                    maxLength: 256
                    pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    x-kubernetes-validations:
                      - rule: self.matches(r'^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
                        message: "InvalidSpec: write team/product/stage/service in lower case, with no wildcard, such as alpha/shop/prod/orders"
                  nullable: true
                deniedGrants:
                  description: Grants that are refused by name.
                  maxItems: 256
                  type: array
                  items:
                    description: A grant's metadata.name.
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                        message: "InvalidSpec: write a grant's name, such as orders-to-intake"
                  nullable: true
                allowedReferenceKinds:
                  description: The only kinds that a grant may let others refer to.
                  maxItems: 256
                  type: array
                  items:
                    description: A kind of object.
                    type: object
                    required:
                      - group
                      - kind
                    properties:
                      group:
                        description: An API group. The core group, which holds Service, is "".
                        type: string
                        maxLength: 253
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$')
                            message: 'InvalidSpec: write an API group with no version, such as gateway.networking.k8s.io, or "" for a Service'
                      kind:
                        description: A kind.
                        type: string
                        maxLength: 63
                        pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                allowedPorts:
                  description: The only ports that a grant may open.
                  maxItems: 256
                  type: array
                  items:
                    description: A port number.
                    type: integer
                    minimum: 1
                    maximum: 65535
                  nullable: true
                sameStage:
                  description: Both parties must be in the same stage, unless one serves all stages.
                  type: boolean
                  nullable: true
                requireHttp:
                  description: A grant must list HTTP routes.
                  type: boolean
                  nullable: true
                requireApproval:
                  description: A grant needs an approval in its target's catalog entry.
                  type: boolean
                  nullable: true
                maxLifetimeDays:
                  description: A grant must have an expiresAt, at most this many days from now.
                  type: integer
                  minimum: 1
                  maximum: 36500
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
