- why: a denied team as subject
  given: { ceilings: [{ deniedTeams: [alpha] }] }
  expect: { refused: TeamDenied, field: spec.subject.team, says: denies team alpha }
- why: a denied team as target
  given: { ceilings: [{ deniedTeams: [bravo] }] }
  expect: { refused: TeamDenied, field: spec.target.team }
- why: a team whose name only starts like a denied one
  given: { ceilings: [{ deniedTeams: [alph, bravos] }] }
  expect: { pair: {} }
- why: a denied namespace beats an allowed one
  given: { ceilings: [{ allowedNamespaces: ['*'], deniedNamespaces: ['b*-dis*-dev'] }] }
  expect: { refused: NamespaceDenied, field: spec.target, says: bravo-dispatch-dev }
- why: both parties must be in an allowed namespace
  given: { ceilings: [{ allowedNamespaces: ['bravo-*'] }] }
  expect: { refused: NamespaceDenied, field: spec.subject, says: allows only bravo-* }
- why: a pattern matches the whole namespace, and its ends do not overlap
  given:
    ceilings:
      - { allowedNamespaces: ['*-dev'], deniedNamespaces: [shop, alpha-shop, 'alpha-shop-d*-dev', '*-de'] }
  expect: { pair: {} }
- why: a shortened namespace has lost its ending
  given:
    set: &shortened { spec.target.product: pppppppppppppppppppppppppppppppppppppppppppppppppppppp }
    ceilings: [{ allowedNamespaces: ['*-dev'] }]
  expect: { refused: NamespaceDenied, field: spec.target }
- why: a shortened namespace allowed by its real name
  given:
    set: *shortened
    ceilings:
      [
        {
          allowedNamespaces:
            [alpha-shop-dev, &hashed bravo-pppppppppppppppppppppppppppppppppppppppppppppppppp-18c518],
        },
      ]
  expect:
    {
      pair:
        {
          target: bravo/pppppppppppppppppppppppppppppppppppppppppppppppppppppp/dev/intake,
          targetNamespace: *hashed,
        },
    }
- why: a shortened namespace denied by its hash, which the API server cannot compute
  given: { set: *shortened, ceilings: [{ deniedNamespaces: [*hashed] }] }
  expect: { refused: NamespaceDenied, field: spec.target, admission: admitted }
- why: one port of two is not allowed
  given: { set: { network.ports: [8080, 22] }, ceilings: [{ allowedPorts: [8080, 9090] }] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[1]', says: 'use one of 8080, 9090' }
- why: every ceiling must pass
  given: { ceilings: [{ allowedPorts: [8080] }, { allowedPorts: [9090] }] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]' }
- why: a call between stages
  given: { set: { spec.target.stage: prod }, ceilings: [{ sameStage: true }] }
  expect: { refused: StageDenied, field: spec.subject.stage, says: from stage dev to stage prod }
- why: a whole port where routes are required
  given: { unset: [network.http], ceilings: [{ requireHttp: true }] }
  expect: { refused: HttpRequired, field: spec.capability.network.http }
- why: no expiry under a lifetime limit
  given: { ceilings: [{ maxLifetimeDays: 90 }] }
  expect: { refused: LifetimeExceeded, field: spec.expiresAt, says: at most 90 days }
- why: a second over the lifetime limit, which the API server has no clock to see
  given: { set: { spec.expiresAt: '2027-04-01T00:00:01Z' }, ceilings: [{ maxLifetimeDays: 90 }] }
  expect: { refused: LifetimeExceeded, field: spec.expiresAt, admission: admitted }
- why: just inside every limit
  given:
    set: { spec.expiresAt: '2027-04-01' }
    ceilings: [{ allowedPorts: [8080], sameStage: true, requireHttp: true, maxLifetimeDays: 90 }]
  expect: { pair: {} }
- why: limits that are switched off
  given:
    {
      set: { spec.target.stage: prod },
      unset: [network.http],
      ceilings: [{ sameStage: false, requireHttp: false }],
    }
  expect: { pair: { http: null, target: bravo/dispatch/prod/intake, targetNamespace: bravo-dispatch-prod } }
- why: empty lists restrict nothing
  given: { ceilings: [{ allowedPorts: [], allowedNamespaces: [], deniedTeams: [] }] }
  expect: { pair: {}, gate: { EmptyList: warning } }
- why: an empty appliesTo list does not switch a ceiling off
  given: { ceilings: [{ appliesTo: { stages: [] }, allowedPorts: [1] }] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]', gate: { EmptyList: warning } }
- why: a ceiling applies through either party
  given: { ceilings: [{ appliesTo: { teams: [alpha], stages: [dev] }, allowedPorts: [1] }] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]' }
- why: one party must match every appliesTo list
  given:
    set: { spec.target.stage: prod }
    ceilings: [{ appliesTo: { teams: [alpha], stages: [prod] }, allowedPorts: [1] }]
  expect: { pair: { target: bravo/dispatch/prod/intake, targetNamespace: bravo-dispatch-prod } }
- why: a denied grant
  given: { ceilings: [{ deniedGrants: [orders-to-intake] }] }
  expect: { refused: GrantDenied, field: metadata.name }
- why: another grant is denied
  given: { ceilings: [{ deniedGrants: [orders-to-intake-prod] }] }
  expect: { pair: {} }
- why: a denied service as subject
  given: { ceilings: [{ deniedServices: [alpha/shop/dev/orders] }] }
  expect: { refused: ServiceDenied, field: spec.subject.service, says: denies service alpha/shop/dev/orders }
- why: a denied service as target
  given: { ceilings: [{ deniedServices: [alpha/shop/dev/cart, bravo/dispatch/dev/intake] }] }
  expect: { refused: ServiceDenied, field: spec.target.service, says: bravo/dispatch/dev/intake }
- why: denied services that differ from a party in one coordinate
  given:
    ceilings:
      - deniedServices:
          [bravo/shop/dev/orders, alpha/search/dev/orders, alpha/shop/prod/orders, alpha/shop/dev/order]
  expect: { pair: {} }
- why: a denied service in the catalog
  given: { environments: none, catalog: {}, ceilings: [{ deniedServices: [bravo/dispatch/dev/intake] }] }
  expect: { refused: ServiceDenied, field: spec.target.service }
