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
                  description: The tier. No grant may touch one that the settings list as regulated.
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
              x-kubernetes-preserve-unknown-fields: true
          x-kubernetes-preserve-unknown-fields: true
