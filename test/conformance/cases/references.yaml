- why: references beside network access
  given:
    settings: &on { references: {} }
    set: &route
      spec.capability.references:
        from: &routes [{ group: gateway.networking.k8s.io, kind: HTTPRoute }]
        to: &intake [{ group: '', kind: Service, name: intake }]
  expect:
    pair:
      reference: &composed
        from: [{ group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: alpha-shop-dev }]
        to: *intake
- why: references alone meet no dependency, and open no port for a ceiling to refuse
  given:
    {
      settings: *on,
      set: *route,
      unset: [spec.capability.network],
      ceilings: [{ requireHttp: true, allowedPorts: [1] }],
    }
  expect: { pair: { network: false, reference: *composed }, gate: { NotGranted: error } }
- why: references alone need no declared dependency
  given:
    settings: { references: {}, environments: { requireDependency: true } }
    set: *route
    unset: [spec.capability.network]
    environments: { subject: { dependencies: [] } }
  expect: { pair: { network: false, reference: *composed } }
- why: network access alone never gives a ReferenceGrant
  given: { settings: *on, ceilings: [{ allowedReferenceKinds: [{ group: '', kind: Secret }] }] }
  expect: { pair: {} }
- why: references where the settings have none
  given: { set: *route }
  expect: { refused: InvalidSpec, field: spec.capability.references }
- why: a Service with no name
  given:
    {
      settings: *on,
      set: { spec.capability.references: { from: *routes, to: [{ group: '', kind: Service }] } },
    }
  expect: { refused: InvalidSpec, field: 'spec.capability.references.to[0].name', says: every Service }
- why: a misspelt name
  given:
    settings: { references: { apiVersion: solar.opendefense.cloud/v1alpha1 } }
    set: { spec.capability.references: { from: *routes, to: [{ group: '', kind: Service, nmae: intake }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.references.to[0].nmae' }
- why: a namespace of the author's choosing
  given:
    settings: *on
    set: { spec.capability.references: { from: [{ group: '', kind: Pod, namespace: other }], to: *intake } }
  expect: { refused: InvalidSpec, field: 'spec.capability.references.from[0].namespace' }
- why: no kinds to refer from
  given: { settings: *on, set: { spec.capability.references: { from: [], to: *intake } } }
  expect: { refused: InvalidSpec, field: spec.capability.references.from }
- why: SolAr's kind, which has no names
  given:
    settings: &solar { references: { apiVersion: solar.opendefense.cloud/v1alpha1 } }
    set:
      spec.capability.references:
        from: [{ group: solar.opendefense.cloud, kind: Release }]
        to: &versions [{ group: solar.opendefense.cloud, kind: ComponentVersion }]
  expect:
    pair:
      reference:
        apiVersion: solar.opendefense.cloud/v1alpha1
        from: [{ group: solar.opendefense.cloud, kind: Release, namespace: alpha-shop-dev }]
        to: *versions
- why: a name that SolAr's kind would drop
  given: { settings: *solar, set: *route }
  expect: { refused: InvalidSpec, field: 'spec.capability.references.to[0].name', says: cannot hold a name }
- why: a kind that a ceiling allows
  given: { settings: *on, set: *route, ceilings: [{ allowedReferenceKinds: [{ group: '', kind: Service }] }] }
  expect: { pair: { reference: *composed } }
- why: the same kind in another group
  given:
    {
      settings: *on,
      set: *route,
      ceilings: [{ allowedReferenceKinds: [{ group: serving.knative.dev, kind: Service }] }],
    }
  expect: { refused: KindDenied, field: 'spec.capability.references.to[0].kind' }
