# Written by `npm run generate`: edit the source, not this file.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: servicegrants.platform.refplat.org
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  group: platform.refplat.org
  scope: Cluster
  names:
    kind: ServiceGrant
    plural: servicegrants
  enforcedCompositionRef:
    name: servicegrants.platform.refplat.org
  versions:
    - name: v1beta1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - name: SUBJECT
          type: string
          jsonPath: .status.subject
        - name: TARGET
          type: string
          jsonPath: .status.target
        - name: PORTS
          type: string
          jsonPath: .status.ports
        - name: REASON
          type: string
          jsonPath: .status.reason
        - name: EXPIRES
          type: string
          jsonPath: .status.expiresAt
        - name: WHY
          type: string
          jsonPath: .spec.reason
          priority: 1
      schema:
        openAPIV3Schema:
          description: One team's consent to network calls from another team's service.
          type: object
          required:
            - spec
          properties:
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              description: Lets one team's service call another's, on these ports and routes, until this time.
              type: object
              required:
                - target
                - subject
                - capability
              properties:
                target:
                  description: The service that admits the traffic. Its team owns this grant.
                  type: object
                  required:
                    - team
                    - product
                    - stage
                    - service
                  properties:
                    team:
                      description: The team that owns the service.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    product:
                      description: The product that the service is part of.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    stage:
                      description: The stage, such as dev or prod.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    service:
                      description: "The service: its name in the catalog, or the value of the service label on its pods."
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  x-kubernetes-preserve-unknown-fields: true
                subject:
                  description: The service that makes the call.
                  type: object
                  required:
                    - team
                    - product
                    - stage
                    - service
                  properties:
                    team:
                      description: The team that owns the service.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    product:
                      description: The product that the service is part of.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    stage:
                      description: The stage, such as dev or prod.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    service:
                      description: "The service: its name in the catalog, or the value of the service label on its pods."
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  x-kubernetes-preserve-unknown-fields: true
                capability:
                  description: "What the subject may do: network, references or both."
                  type: object
                  properties:
                    network:
                      description: The traffic that is allowed.
                      type: object
                      required:
                        - ports
                      properties:
                        ports:
                          description: The ports that the target's pods listen on (a Service's targetPort, not its port).
                          minItems: 1
                          maxItems: 40
                          type: array
                          items:
                            description: A port number.
                            type: integer
                            minimum: 1
                            maximum: 65535
                        protocol:
                          description: TCP (the default) or UDP, in any letter case.
                          type: string
                          maxLength: 3
                          pattern: ^([Tt][Cc][Pp]|[Uu][Dd][Pp])$
                          nullable: true
                        http:
                          description: The only requests allowed on these ports. TCP only. Omit it to allow any traffic on them.
                          minItems: 1
                          maxItems: 64
                          type: array
                          items:
                            description: A request that is allowed.
                            type: object
                            required:
                              - method
                              - path
                            properties:
                              method:
                                description: One HTTP method, in any letter case. GET does not cover HEAD.
                                type: string
                                maxLength: 7
                                pattern: ^([Gg][Ee][Tt]|[Hh][Ee][Aa][Dd]|[Pp][Oo][Ss][Tt]|[Pp][Uu][Tt]|[Pp][Aa][Tt][Cc][Hh]|[Dd][Ee][Ll][Ee][Tt][Ee]|[Oo][Pp][Tt][Ii][Oo][Nn][Ss]|[Tt][Rr][Aa][Cc][Ee]|[Cc][Oo][Nn][Nn][Ee][Cc][Tt])$
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^([Gg][Ee][Tt]|[Hh][Ee][Aa][Dd]|[Pp][Oo][Ss][Tt]|[Pp][Uu][Tt]|[Pp][Aa][Tt][Cc][Hh]|[Dd][Ee][Ll][Ee][Tt][Ee]|[Oo][Pp][Tt][Ii][Oo][Nn][Ss]|[Tt][Rr][Aa][Cc][Ee]|[Cc][Oo][Nn][Nn][Ee][Cc][Tt])$')
                                    message: "InvalidSpec: write one of GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS, TRACE, CONNECT, and a route for each method"
                              path:
                                description: Literal text, not a regex. A whole segment {name} stands for any one segment, and a final /** for that path and everything under it. Any query string is allowed.
                                type: string
                                maxLength: 256
                                pattern: ^(\/(([-A-Za-z0-9_~@,=]|\.[-A-Za-z0-9_~:@,=]|\.\.[-A-Za-z0-9._~:@,=])[-A-Za-z0-9._~:@,=]*|\{[-A-Za-z0-9_]+\}))*(\/(([-A-Za-z0-9_~@,=]|\.[-A-Za-z0-9_~:@,=]|\.\.[-A-Za-z0-9._~:@,=])[-A-Za-z0-9._~:@,=]*|\{[-A-Za-z0-9_]+\}|\*\*)?)$
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(\/(([-A-Za-z0-9_~@,=]|\.[-A-Za-z0-9_~:@,=]|\.\.[-A-Za-z0-9._~:@,=])[-A-Za-z0-9._~:@,=]*|\{[-A-Za-z0-9_]+\}))*(\/(([-A-Za-z0-9_~@,=]|\.[-A-Za-z0-9_~:@,=]|\.\.[-A-Za-z0-9._~:@,=])[-A-Za-z0-9._~:@,=]*|\{[-A-Za-z0-9_]+\}|\*\*)?)$')
                                    message: "InvalidSpec: write a literal path such as /shipments, /shipments/{id} or /shipments/**, with no regex or glob"
                                  - rule: "!self.contains('{') || size(self) - self.indexOf('{') + self.findAll('[{][^}]*[}]').map(name, 11 - size(name)).sum() + (self.endsWith('/**') ? 24 : 15) <= 100"
                                    message: "InvalidSpec: is too long for Envoy's regex size limit: shorten it, or end it earlier with /**"
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                        authentication:
                          description: Asks for Cilium's mutual authentication, which Cilium has deprecated.
                          type: object
                          required:
                            - mode
                          properties:
                            mode:
                              description: Always required.
                              type: string
                              enum:
                                - required
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                        betweenReplicas:
                          description: The service's pods call each other. The subject and the target must then be the same.
                          type: boolean
                          nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!has(self.http) || !has(self.protocol) || self.protocol.upperAscii() != 'UDP'"
                          message: "InvalidSpec: http routes need TCP: remove http, or write protocol: TCP"
                      nullable: true
                    references:
                      description: Lets objects in the subject's namespace refer to objects in the target's, through a ReferenceGrant.
                      type: object
                      required:
                        - from
                        - to
                      properties:
                        from:
                          description: The kinds in the subject's namespace that may refer.
                          minItems: 1
                          maxItems: 16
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
                        to:
                          description: What they may refer to in the target's namespace.
                          minItems: 1
                          maxItems: 16
                          type: array
                          items:
                            description: What may be referred to.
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
                              name:
                                description: The object's name. Gateway API's ReferenceGrant needs it, and SolAr's cannot hold it.
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                                    message: "InvalidSpec: write the object's name, with no wildcard"
                                nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                    - rule: has(self.network) || has(self.references)
                      message: "InvalidSpec: is missing: write network: { ports: [8080] }, or references"
                expiresAt:
                  description: "When both policies are withdrawn: RFC 3339 with a zone, or a date (00:00 UTC that day). Omit it for no expiry."
                  type: string
                  maxLength: 35
                  pattern: ^([1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29)(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$
                  x-kubernetes-validations:
                    - rule: self.matches(r'^([1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29)(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$')
                      message: "InvalidSpec: write a date such as 2030-03-01, or a time with a zone such as 2030-03-01T12:00:00Z"
                  nullable: true
                reason:
                  description: Why the call is needed, for audits.
                  type: string
                  maxLength: 1024
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
              x-kubernetes-validations:
                - rule: "!(self.subject.team == self.target.team && self.subject.product == self.target.product && self.subject.stage == self.target.stage && self.subject.service == self.target.service) || self.capability.?network.?betweenReplicas.orValue(false)"
                  message: "InvalidSpec: subject and target are the same service: name the caller as subject and the callee as target. For calls between its own pods, name it alike in both, and write betweenReplicas: true under network"
                - rule: (self.subject.team == self.target.team && self.subject.product == self.target.product && self.subject.stage == self.target.stage && self.subject.service == self.target.service) || !self.capability.?network.?betweenReplicas.orValue(false)
                  message: "InvalidSpec: has betweenReplicas, but the subject and the target differ: remove it, or name one service in both"
            status:
              description: What the function last made of the grant.
              type: object
              properties:
                subject:
                  description: The caller, as team/product/stage/service.
                  type: string
                target:
                  description: The callee, as team/product/stage/service.
                  type: string
                ports:
                  description: The ports and their protocol.
                  type: string
                expiresAt:
                  description: The expiry, in UTC.
                  type: string
                reason:
                  description: The reason of the Accepted condition.
                  type: string
