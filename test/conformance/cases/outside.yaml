- why: hosts as the target, in any letter case
  given:
    {
      environments: none,
      catalog: { target: { services: { intake: { hosts: [API.example.com., '*.example.net'] } } } },
      unset: [network.http],
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress: { toFQDNs: [{ matchPattern: '*.example.net' }, { matchName: api.example.com }] },
        },
    }
- why: ranges as the target
  given:
    {
      environments: none,
      catalog: { target: { services: { intake: { cidrs: [198.51.100.0/24, '2001:DB8:0::/48'] } } } },
      unset: [network.http],
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress: { toCIDR: [198.51.100.0/24, '2001:db8::/48'] },
        },
    }
- why: the API server as the target
  given:
    {
      environments: none,
      catalog: { target: { services: { intake: { entity: kube-apiserver } } } },
      unset: [network.http],
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress: { toEntities: [kube-apiserver] },
        },
    }
- why: the nodes as the target
  given:
    {
      environments: none,
      catalog: { target: { services: { intake: { entity: nodes } } } },
      unset: [network.http],
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress: { toEntities: [host, remote-node] },
        },
    }
- why: the world as the subject, with routes
  given: { environments: none, catalog: { subject: { services: { orders: { entity: world } } } } }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          egress: null,
          ingress: { fromEntities: [world] },
        },
    }
- why: a range as the subject
  given: { environments: none, catalog: { subject: { services: { orders: { cidrs: [198.51.100.0/24] } } } } }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          egress: null,
          ingress: { fromCIDR: [198.51.100.0/24] },
        },
    }
- why: a service account beside labels
  given:
    {
      environments: none,
      catalog:
        {
          subject: { services: { orders: { serviceAccount: job, podLabels: { app: orders } } } },
          target: { services: { intake: { serviceAccount: intake } } },
        },
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          subjectPods: { app: orders, 'k8s:io.cilium.k8s.policy.serviceaccount': job },
          targetPods: { 'k8s:io.cilium.k8s.policy.serviceaccount': intake },
        },
    }
- why: clusterName is on both peers
  given: { environments: none, catalog: {}, settings: { clusterName: main } }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          egress:
            {
              toEndpoints:
                [
                  {
                    matchLabels:
                      {
                        'k8s:io.kubernetes.pod.namespace': shipping,
                        app: intake,
                        'k8s:io.cilium.k8s.policy.cluster': main,
                      },
                  },
                ],
            },
          ingress:
            {
              fromEndpoints:
                [
                  {
                    matchLabels:
                      {
                        'k8s:io.kubernetes.pod.namespace': shop,
                        app: orders,
                        'k8s:io.cilium.k8s.policy.cluster': main,
                      },
                  },
                ],
            },
        },
    }
- why: the caller's cluster gets the egress half
  given:
    {
      environments: none,
      catalog:
        {
          subject: { services: { orders: { cluster: main } } },
          target: { services: { intake: { cluster: dr } } },
        },
      settings: { clusterName: main },
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress:
            {
              toEndpoints:
                [
                  {
                    matchLabels:
                      {
                        'k8s:io.kubernetes.pod.namespace': shipping,
                        app: intake,
                        'k8s:io.cilium.k8s.policy.cluster': dr,
                      },
                  },
                ],
            },
        },
    }
- why: the callee's cluster gets the ingress half
  given:
    {
      environments: none,
      catalog:
        {
          subject: { services: { orders: { cluster: main } } },
          target: { services: { intake: { cluster: dr } } },
        },
      settings: { clusterName: dr },
    }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          egress: null,
          ingress:
            {
              fromEndpoints:
                [
                  {
                    matchLabels:
                      {
                        'k8s:io.kubernetes.pod.namespace': shop,
                        app: orders,
                        'k8s:io.cilium.k8s.policy.cluster': main,
                      },
                  },
                ],
            },
        },
    }
- why: an entry's cluster with no clusterName
  given: { environments: none, catalog: { target: { services: { intake: { cluster: dr } } } } }
  expect:
    {
      pair:
        {
          subjectNamespace: shop,
          targetNamespace: shipping,
          ingress: null,
          egress:
            {
              toEndpoints:
                [
                  {
                    matchLabels:
                      {
                        'k8s:io.kubernetes.pod.namespace': shipping,
                        app: intake,
                        'k8s:io.cilium.k8s.policy.cluster': dr,
                      },
                  },
                ],
            },
        },
    }
- why: hosts are never a subject
  given: { environments: none, catalog: { subject: { services: { orders: { hosts: [api.example.com] } } } } }
  expect:
    {
      refused: InvalidSpec,
      field: spec.subject.service,
      says: shows no name,
      afterLookups: true,
      admission: admitted,
    }
- why: two outside parties
  given:
    {
      environments: none,
      catalog:
        {
          subject: { services: { orders: { entity: world } } },
          target: { services: { intake: { entity: nodes } } },
        },
      unset: [network.http],
    }
  expect:
    {
      refused: InvalidSpec,
      field: spec.subject,
      says: neither party,
      afterLookups: true,
      admission: admitted,
    }
- why: two parties of other clusters
  given:
    {
      environments: none,
      catalog:
        {
          subject: { services: { orders: { cluster: a } } },
          target: { services: { intake: { cluster: b } } },
        },
    }
  expect:
    {
      refused: InvalidSpec,
      field: spec.subject,
      says: neither party,
      afterLookups: true,
      admission: admitted,
    }
- why: routes on an outside target
  given: { environments: none, catalog: { target: { services: { intake: { hosts: [api.example.com] } } } } }
  expect:
    {
      refused: InvalidSpec,
      field: spec.capability.network.http,
      says: outside the cluster,
      afterLookups: true,
      admission: admitted,
    }
- why: authentication with an outside subject
  given:
    {
      environments: none,
      catalog: { subject: { services: { orders: { entity: world } } } },
      set: { network.authentication: { mode: required } },
    }
  expect:
    {
      refused: InvalidSpec,
      field: spec.capability.network.authentication,
      says: outside the cluster,
      afterLookups: true,
      admission: admitted,
    }
- why: requireHttp refuses a grant to the outside
  given:
    {
      environments: none,
      catalog: { target: { services: { intake: { entity: world } } } },
      unset: [network.http],
      ceilings: [{ requireHttp: true }],
    }
  expect: { refused: HttpRequired, field: spec.capability.network.http }
- why: a service calls itself
  given:
    {
      environments: none,
      set:
        {
          spec.target: { team: alpha, product: shop, stage: dev, service: orders },
          network.betweenReplicas: true,
        },
    }
  expect: { pair: { target: alpha/shop/dev/orders, targetNamespace: alpha-shop-dev } }
- why: betweenReplicas false is no consent to that
  given:
    {
      set:
        {
          spec.target: { team: alpha, product: shop, stage: dev, service: orders },
          network.betweenReplicas: false,
        },
    }
  expect: { refused: InvalidSpec, field: spec.subject, says: same service }
- why: betweenReplicas on two services
  given: { set: { network.betweenReplicas: true } }
  expect: { refused: InvalidSpec, field: spec.capability, says: has betweenReplicas }
- why: betweenTeams spares a team's own call
  given:
    {
      set: { spec.target: { team: alpha, product: search, stage: dev, service: index } },
      ceilings: [&strict { appliesTo: { betweenTeams: true }, allowedPorts: [443] }],
    }
  expect: { pair: { target: alpha/search/dev/index, targetNamespace: alpha-search-dev } }
- why: betweenTeams binds two teams
  given: { ceilings: [*strict] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]' }
- why: betweenTeams binds a team's own outside service
  given:
    {
      environments: none,
      catalog: { target: { id: alpha/search/dev, services: { index: { entity: world } } } },
      set: { spec.target: { team: alpha, product: search, stage: dev, service: index } },
      unset: [network.http],
      ceilings: [*strict],
    }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]', admission: admitted }
- why: betweenTeams binds a team's own pods in another cluster
  given:
    {
      environments: none,
      catalog: { target: { id: alpha/search/dev, services: { index: { cluster: dr } } } },
      set: { spec.target: { team: alpha, product: search, stage: dev, service: index } },
      unset: [network.http],
      ceilings: [*strict],
    }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]', admission: admitted }
