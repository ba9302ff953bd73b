# Written by `npm run generate`: edit the source, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: settings.servicegrant.fn.crossplane.io
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  group: servicegrant.fn.crossplane.io
  scope: Cluster
  names:
    kind: Settings
    plural: settings
    singular: settings
    listKind: SettingsList
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: "A platform's conventions: servicegrant.yaml in the gitops directory, and the function's input."
          type: object
          properties:
            apiGroup:
              description: The API group of ServiceGrant, ServiceGrantCeiling and ServiceNamespace.
              type: string
              maxLength: 253
              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+$
              x-kubernetes-validations:
                - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+$')
                  message: "InvalidSpec: write a domain name with no version, such as platform.example.com"
            namespace:
              description: The namespace of a party with no entry.
              type: string
              maxLength: 253
              pattern: ^([a-z0-9][-a-z0-9]*)?\{(team|product|stage)\}([-]*([a-z0-9]|\{(team|product|stage)\}))*$
              x-kubernetes-validations:
                - rule: self.matches(r'^([a-z0-9][-a-z0-9]*)?\{(team|product|stage)\}([-]*([a-z0-9]|\{(team|product|stage)\}))*$')
                  message: 'InvalidSpec: write a quoted template of {team}, {product}, {stage}, lower-case letters, digits and hyphens, such as "{team}-{product}-{stage}"'
            serviceLabel:
              description: The pod label whose value is a service's name.
              type: string
              maxLength: 253
              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
              x-kubernetes-validations:
                - rule: self.matches(r'^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                  message: "InvalidSpec: write a label key, such as app or app.kubernetes.io/name"
            catalog:
              description: Find each party in the catalog of ServiceNamespaces.
              type: boolean
            regulatedTiers:
              description: Tiers that need an approval, in any letter case.
              type: array
              items:
                description: A tier.
                type: string
                maxLength: 253
                pattern: ^[-\w.]+$
            references:
              description: Lets a grant carry references. Omit it to refuse such grants.
              type: object
              properties:
                apiVersion:
                  description: The API version of the ReferenceGrants to compose.
                  type: string
                  enum:
                    - gateway.networking.k8s.io/v1beta1
                    - solar.opendefense.cloud/v1alpha1
            isolation:
              description: "What puts a callee under default deny: its first grant, or only other policies, such as its baseline."
              type: string
              enum:
                - Grant
                - Baseline
            clusterName:
              description: This cluster's name in a mesh. With it, a grant never admits a namesake in another cluster.
              type: string
              maxLength: 32
              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
            reconcileSeconds:
              description: The time between reconciles of an idle grant. It never delays an expiry.
              type: integer
              minimum: 10
              maximum: 600
            policies:
              description: Other network policies, which every command reads as if given with --policies.
              type: array
              items:
                description: A file or directory inside the repository, from this file.
                type: string
                maxLength: 1024
                pattern: ^([^-/=\\][^=]*|[-a-z0-9]+=[^-/\\].*)$
            workloads:
              description: Manifests of pods and Services, which every command reads as if given with --workloads.
              type: array
              items:
                description: A file or directory inside the repository, from this file.
                type: string
                maxLength: 1024
                pattern: ^([^-/=\\][^=]*|[-a-z0-9]+=[^-/\\].*)$
            dns:
              description: The cluster's resolver, which a baseline allows.
              type: object
              properties:
                namespace:
                  description: The resolver's namespace.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                podLabels:
                  description: The labels of the resolver's pods.
                  type: object
                  maxProperties: 16
                  additionalProperties:
                    description: A label value.
                    type: string
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches(r'^([^/]{1,253}/)?[^/]*$') && key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: "InvalidSpec: has a key that is not valid: write a label key, such as app or app.kubernetes.io/name"
                port:
                  description: The port of the resolver's pods.
                  type: integer
                  minimum: 1
                  maximum: 65535
                proxy:
                  description: Whether a baseline sends lookups through Cilium's proxy, which host grants need.
                  type: boolean
            acceptedWarnings:
              description: Warnings that check leaves out.
              type: array
              items:
                description: A warning that the platform has judged.
                type: object
                required:
                  - reason
                  - because
                properties:
                  reason:
                    description: The warning.
                    type: string
                    enum:
                      - Expired
                      - DependencyNotDeclared
                      - Unreadable
                      - Shadowed
                      - ExpiresSoon
                      - HttpOnTlsPort
                      - DeprecatedAuthentication
                      - EmptyList
                      - Ungoverned
                      - Blocked
                      - RejectedByCilium
                      - NameTaken
                      - Isolates
                      - Opens
                      - Withdraws
                      - FormerOwner
                      - Unowned
                      - NeverMatches
                      - NoSuchPods
                      - WrongPort
                  file:
                    description: Only in files whose path ends with this, in which * stands for any run of characters. Omit it for all.
                    type: string
                    maxLength: 253
                    pattern: ^\S(.*\S)?$
                  because:
                    description: Why the platform accepts it.
                    type: string
                    maxLength: 1024
                    pattern: \S
            environments:
              description: Omit it on a platform with no environment kind.
              type: object
              properties:
                apiVersion:
                  description: The environment kind's API version. The default is v1beta1 of apiGroup.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+\/[a-z][a-z0-9]*$
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+\/[a-z][a-z0-9]*$')
                      message: "InvalidSpec: write a group and version, such as platform.example.com/v1beta1"
                kind:
                  description: A cluster-scoped kind.
                  type: string
                  maxLength: 253
                  pattern: ^[A-Z][A-Za-z0-9]*$
                plural:
                  description: The kind's resource name, for RBAC and Kyverno. The default is the kind in lower case, plus s.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                name:
                  description: An environment's metadata.name, by which the function looks it up.
                  type: string
                  maxLength: 253
                  pattern: ^([a-z0-9][-.a-z0-9]*)?\{(team|product|stage)\}([-.]*([a-z0-9]|\{(team|product|stage)\}))*$
                  x-kubernetes-validations:
                    - rule: self.matches(r'^([a-z0-9][-.a-z0-9]*)?\{(team|product|stage)\}([-.]*([a-z0-9]|\{(team|product|stage)\}))*$')
                      message: 'InvalidSpec: write a quoted template of {team}, {product}, {stage}, lower-case letters, digits and hyphens, such as "{team}-{product}-{stage}"'
                regulatedTiers:
                  description: Environments' tiers that need an approval. The default is the top-level regulatedTiers.
                  type: array
                  items:
                    description: A tier.
                    type: string
                    maxLength: 253
                    pattern: ^[-\w.]+$
                requireDependency:
                  description: Compose no policies until the subject's environment declares the dependency.
                  type: boolean
            writers:
              description: The only users who may create or change a grant or a catalog entry.
              minItems: 1
              type: array
              items:
                description: A user name. A final * matches every name that starts with the text before it.
                type: string
                maxLength: 253
                pattern: ^[!-)+-~]+[*]?$
            install:
              description: What servicegrant manifests needs.
              type: object
              properties:
                registry:
                  description: The registry path that holds function-servicegrant and configuration-servicegrant.
                  type: string
                  maxLength: 253
                  pattern: ^(localhost|[-a-z0-9]+(\.[-a-z0-9]+)+)(:\d+)?(\/[a-z0-9]+([._-][a-z0-9]+)*)*$
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(localhost|[-a-z0-9]+(\.[-a-z0-9]+)+)(:\d+)?(\/[a-z0-9]+([._-][a-z0-9]+)*)*$')
                      message: "InvalidSpec: write a registry host and path, such as registry.example.com/platform"
                version:
                  description: The tag of the packages. The default is the version of the servicegrant command.
                  type: string
                  maxLength: 253
                  pattern: ^v\d+\.\d+\.\d+(-[-0-9A-Za-z.]+)?$
                imagePullSecrets:
                  description: Secrets in Crossplane's namespace for pulling from the registry.
                  type: array
                  items:
                    description: A Secret.
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                crossplaneNamespace:
                  description: Where Crossplane runs, and the sweep beside it.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                crossplaneServiceAccount:
                  description: Crossplane's service account.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                sweepSchedule:
                  description: When the sweep runs.
                  type: string
                  maxLength: 253
                  pattern: ^(([*?]|([0-5]?\d)(-([0-5]?\d))?)(\/[1-9]\d*)?(,([*?]|([0-5]?\d)(-([0-5]?\d))?)(\/[1-9]\d*)?)* ([*?]|([01]?\d|2[0-3])(-([01]?\d|2[0-3]))?)(\/[1-9]\d*)?(,([*?]|([01]?\d|2[0-3])(-([01]?\d|2[0-3]))?)(\/[1-9]\d*)?)* ([*?]|(0?[1-9]|[12]\d|3[01])(-(0?[1-9]|[12]\d|3[01]))?)(\/[1-9]\d*)?(,([*?]|(0?[1-9]|[12]\d|3[01])(-(0?[1-9]|[12]\d|3[01]))?)(\/[1-9]\d*)?)* ([*?]|(0?[1-9]|1[0-2]|[A-Za-z]{3})(-(0?[1-9]|1[0-2]|[A-Za-z]{3}))?)(\/[1-9]\d*)?(,([*?]|(0?[1-9]|1[0-2]|[A-Za-z]{3})(-(0?[1-9]|1[0-2]|[A-Za-z]{3}))?)(\/[1-9]\d*)?)* ([*?]|([0-6]|[A-Za-z]{3})(-([0-6]|[A-Za-z]{3}))?)(\/[1-9]\d*)?(,([*?]|([0-6]|[A-Za-z]{3})(-([0-6]|[A-Za-z]{3}))?)(\/[1-9]\d*)?)*|@(hourly|daily))$
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(([*?]|([0-5]?\d)(-([0-5]?\d))?)(\/[1-9]\d*)?(,([*?]|([0-5]?\d)(-([0-5]?\d))?)(\/[1-9]\d*)?)* ([*?]|([01]?\d|2[0-3])(-([01]?\d|2[0-3]))?)(\/[1-9]\d*)?(,([*?]|([01]?\d|2[0-3])(-([01]?\d|2[0-3]))?)(\/[1-9]\d*)?)* ([*?]|(0?[1-9]|[12]\d|3[01])(-(0?[1-9]|[12]\d|3[01]))?)(\/[1-9]\d*)?(,([*?]|(0?[1-9]|[12]\d|3[01])(-(0?[1-9]|[12]\d|3[01]))?)(\/[1-9]\d*)?)* ([*?]|(0?[1-9]|1[0-2]|[A-Za-z]{3})(-(0?[1-9]|1[0-2]|[A-Za-z]{3}))?)(\/[1-9]\d*)?(,([*?]|(0?[1-9]|1[0-2]|[A-Za-z]{3})(-(0?[1-9]|1[0-2]|[A-Za-z]{3}))?)(\/[1-9]\d*)?)* ([*?]|([0-6]|[A-Za-z]{3})(-([0-6]|[A-Za-z]{3}))?)(\/[1-9]\d*)?(,([*?]|([0-6]|[A-Za-z]{3})(-([0-6]|[A-Za-z]{3}))?)(\/[1-9]\d*)?)*|@(hourly|daily))$')
                      message: 'InvalidSpec: write a quoted cron schedule, such as "*/5 * * * *"'
                sendCeilings:
                  description: Whether the Composition has Crossplane send the ceilings with the first call, which saves a call. Turn it off to keep expiry working while ceilings cannot be fetched.
                  type: boolean
                kyverno:
                  description: Whether servicegrant manifests includes Kyverno's policies. The default is true with environments, and false without.
                  type: boolean
                dependencyAdmission:
                  description: Whether Kyverno reports or refuses a newly declared dependency that has no grant.
                  type: string
                  enum:
                    - Audit
                    - Enforce
                ceilingAdmission:
                  description: Whether admission refuses or only warns of a grant over a ceiling, or on a regulated or contested namespace. The function refuses it either way.
                  type: string
                  enum:
                    - Enforce
                    - Warn
