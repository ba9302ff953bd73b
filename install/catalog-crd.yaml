# Written by `npm run generate`: edit the source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicenamespaces.platform.refplat.org
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  group: platform.refplat.org
  scope: Cluster
  names:
    kind: ServiceNamespace
    plural: servicenamespaces
    singular: servicenamespace
    listKind: ServiceNamespaceList
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: TEAM
          type: string
          jsonPath: .metadata.labels.servicegrant\.fn\.crossplane\.io/team
        - name: PRODUCT
          type: string
          jsonPath: .metadata.labels.servicegrant\.fn\.crossplane\.io/product
        - name: STAGE
          type: string
          jsonPath: .metadata.labels.servicegrant\.fn\.crossplane\.io/stage
        - name: TIER
          type: string
          jsonPath: .spec.tier
      schema:
        openAPIV3Schema:
          description: The platform's word on whose a namespace is, and which pods its services are.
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
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
            spec:
              description: The services in this namespace, and how to find their pods.
              type: object
              properties:
                tier:
                  description: The tier. A grant needs an approval to touch one that the settings list as regulated.
                  type: string
                  maxLength: 63
                  pattern: ^[-\w.]+$
                  nullable: true
                allStages:
                  description: It serves every stage, and so passes a ceiling's sameStage.
                  type: boolean
                  nullable: true
                services:
                  description: The services, by the names that grants use.
                  type: object
                  maxProperties: 512
                  additionalProperties:
                    description: What the service is. An empty map means the pods that have the settings' serviceLabel with the service's name.
                    type: object
                    properties:
                      podLabels:
                        description: The labels that all of the service's pods have, and no others in the namespace.
                        type: object
                        maxProperties: 16
                        additionalProperties:
                          description: A label value.
                          type: string
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          nullable: true
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([^/]{1,253}/)?[^/]*$') && key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                            message: "InvalidSpec: has a key that is not valid: write a label key, such as app or app.kubernetes.io/name"
                          - rule: size(self) > 0 && size(self) <= 16
                            message: "InvalidSpec: needs 1 to 16 labels: for every pod in the namespace, write allPods: true instead"
                          - rule: "!self.exists(key, key.matches(r'^(io\\.kubernetes|io\\.cilium\\.|kubernetes\\.io|k8s\\.io|annotation|pod-template-(hash|generation)$|controller-revision-hash$|statefulset\\.kubernetes\\.io\\/pod-name$|apps\\.kubernetes\\.io\\/pod-index$)|beta\\.kubernetes\\.io|controller-uid$|job-completion-index$'))"
                            message: "InvalidSpec: has a label that Cilium drops or sets itself, such as pod-template-hash: use one such as app or app.kubernetes.io/name"
                        nullable: true
                      allPods:
                        description: Every pod in the namespace.
                        type: boolean
                        x-kubernetes-validations:
                          - rule: self
                            message: "InvalidSpec: can only be true: remove it, or write podLabels"
                        nullable: true
                      serviceAccount:
                        description: "The pods that run under this account: alone, or beside podLabels."
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                            message: "InvalidSpec: write the name of a ServiceAccount in this namespace, such as job"
                        nullable: true
                      cluster:
                        description: The cluster of the mesh that the pods are in, in this same namespace.
                        type: string
                        maxLength: 32
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        nullable: true
                      entity:
                        description: Cilium's own Gateway, which can only be a subject; all that is outside the cluster; the API server; or the nodes.
                        type: string
                        enum:
                          - ingress
                          - world
                          - kube-apiserver
                          - nodes
                        nullable: true
                      hosts:
                        description: Names outside the cluster. They can only be a target.
                        minItems: 1
                        maxItems: 64
                        type: array
                        items:
                          description: A DNS name. A leading *. stands for one label.
                          type: string
                          maxLength: 253
                          pattern: ^(\*\.)?([-\w]{1,63}\.)+[a-zA-Z][-\w]*\.?$
                          x-kubernetes-validations:
                            - rule: self != 'metadata.google.internal' && !self.endsWith('.svc.cluster.local')
                              message: "InvalidSpec: write a host outside the cluster, and no metadata service"
                        nullable: true
                      cidrs:
                        description: Addresses outside the cluster.
                        minItems: 1
                        maxItems: 64
                        type: array
                        items:
                          description: A range of addresses outside the cluster.
                          type: string
                          maxLength: 43
                          pattern: ^((\d{1,3}\.){3}\d{1,3}|[\da-fA-F]*:[\da-fA-F:]+)\/\d{1,3}$
                          x-kubernetes-validations:
                            - rule: "!self.matches(r'^(127\\.|169\\.254\\.)|/0$')"
                              message: "InvalidSpec: write a range with no loopback or link-local address, such as 198.51.100.0/24"
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                      - rule: "[has(self.podLabels) || has(self.serviceAccount), has(self.allPods), has(self.entity), has(self.hosts), has(self.cidrs)].filter(given, given).size() <= 1"
                        message: "InvalidSpec: has more than one of podLabels, allPods, entity, hosts and cidrs: keep one. A serviceAccount goes alone, or beside podLabels"
                      - rule: "[has(self.cluster), has(self.entity) || has(self.hosts) || has(self.cidrs)].filter(given, given).size() <= 1"
                        message: "InvalidSpec: has a cluster, which only pods are in: remove it"
                    nullable: true
                  x-kubernetes-validations:
                    - rule: self.all(key, size(key) <= 63 && key.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))
                      message: "InvalidSpec: has a key that is not valid: write up to 63 lower-case letters, digits and hyphens, with no hyphen at either end"
                    - rule: size(self) <= 512
                      message: "InvalidSpec: has more than 512 services: list only those that grants name"
                  nullable: true
                approvals:
                  description: The calls that may have a grant despite a regulated tier, or a ceiling's requireApproval.
                  maxItems: 256
                  type: array
                  items:
                    description: The platform's leave for one call, for a limited time.
                    type: object
                    required:
                      - subject
                      - target
                      - ports
                      - until
                      - because
                    properties:
                      subject:
                        description: The service that makes the call.
                        type: string
                        maxLength: 256
                        pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
                            message: "InvalidSpec: write team/product/stage/service in lower case, with no wildcard, such as alpha/shop/prod/orders"
                      target:
                        description: The service that admits it.
                        type: string
                        maxLength: 256
                        pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/){3}[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
                            message: "InvalidSpec: write team/product/stage/service in lower case, with no wildcard, such as alpha/shop/prod/orders"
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
                      until:
                        description: The latest expiresAt that the grant may have.
                        type: string
                        maxLength: 35
                        pattern: ^([1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29)(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9]\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)-02-29)(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$')
                            message: "InvalidSpec: write a date such as 2030-03-01, or a time with a zone such as 2030-03-01T12:00:00Z"
                      because:
                        description: Why the platform approves it, for audits.
                        type: string
                        maxLength: 1024
                        pattern: \S
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
          x-kubernetes-preserve-unknown-fields: true
