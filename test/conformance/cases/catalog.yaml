- why: entries alone place both parties
  given: { environments: none, catalog: {} }
  expect: { pair: &placed { subjectNamespace: shop, targetNamespace: shipping } }
- why: an entry's own pod labels
  given:
    environments: none
    catalog:
      { target: { services: { intake: { podLabels: &labels { app.kubernetes.io/name: ship, tier: api } } } } }
  expect: { pair: { subjectNamespace: shop, targetNamespace: shipping, targetPods: *labels } }
- why: every pod of both namespaces
  given:
    environments: none
    catalog:
      {
        subject: { services: { orders: { allPods: true } } },
        target: { services: { intake: { allPods: true } } },
      }
  expect: { pair: { subjectNamespace: shop, targetNamespace: shipping, subjectPods: {}, targetPods: {} } }
- why: Cilium's Gateway as the subject has no egress half
  given: { environments: none, catalog: { subject: { services: { orders: { entity: ingress } } } } }
  expect: { pair: { targetNamespace: shipping, subjectPods: ingress } }
- why: Cilium's Gateway is never a target
  given: { environments: none, catalog: { target: { services: { intake: { entity: ingress } } } } }
  expect:
    {
      refused: InvalidSpec,
      field: spec.target.service,
      says: can only be a subject,
      afterLookups: true,
      admission: admitted,
    }
- why: a party with no entry never falls back to the template
  given: { environments: none, catalog: { target: absent } }
  expect: { refused: EnvironmentNotFound, field: spec.target, says: has no catalog entry }
- why: a party with neither an entry nor an environment
  given: { environments: { target: absent }, catalog: { target: absent } }
  expect: { refused: EnvironmentNotFound, field: spec.target }
- why: a service that the only entry does not list
  given: { environments: none, catalog: { target: { services: { intakes: {} } } } }
  expect: { refused: UnknownService, field: spec.target.service, says: did you mean intakes }
- why: with both, the entry gives the namespace and the environment its other services
  given: { catalog: { target: { services: {} } } }
  expect: { pair: *placed }
- why: an environment alone still places its party
  given: { catalog: { subject: absent } }
  expect: { pair: { targetNamespace: shipping } }
- why: a regulated entry
  given: { environments: none, catalog: { target: { tier: PCI } } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: a regulated environment beside a standard entry
  given: { environments: { subject: { tier: pci } }, catalog: { subject: { tier: standard } } }
  expect: { refused: RegulatedTier, field: spec.subject }
- why: the top-level tiers bind entries
  given: { settings: { regulatedTiers: [sox] }, environments: none, catalog: { target: { tier: sox } } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: the top-level tiers are the default for environments
  given: { settings: { regulatedTiers: [sox] }, environments: { target: { tier: sox } } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: the environments' own tiers do not bind entries
  given: { settings: { environments: { regulatedTiers: [sox] } }, catalog: { target: { tier: sox } } }
  expect: { pair: *placed }
- why: two entries with the same labels
  given:
    {
      environments: none,
      catalog: { others: [{ name: twin, id: bravo/dispatch/dev, services: { intake: {} } }] },
    }
  expect: { refused: NamespaceConflict, field: spec.target, says: twin }
- why: an entry for another's environment refuses the entry's party
  given:
    environments: { others: [{ id: charlie/billing/dev }] }
    catalog: { target: { name: charlie-billing-dev } }
  expect: { refused: NamespaceConflict, field: spec.target, says: belongs to charlie/billing/dev }
- why: an entry for another's environment refuses the environment's party
  given: { catalog: { target: { name: bravo-dispatch-dev, id: charlie/billing/dev } } }
  expect: { refused: NamespaceConflict, field: spec.target, says: belongs to charlie/billing/dev }
- why: a ceiling judges the real namespace
  given: { environments: none, catalog: {}, ceilings: [{ deniedNamespaces: [shipping] }] }
  expect: { refused: NamespaceDenied, field: spec.target, admission: admitted }
- why: a ceiling does not judge the template's namespace
  given:
    {
      environments: none,
      catalog: {},
      ceilings: [{ deniedNamespaces: ['*-dev'], allowedNamespaces: ['sh*'] }],
    }
  expect: { pair: *placed }
- why: a ceiling denies a team in the catalog
  given: { environments: none, catalog: {}, ceilings: [{ deniedTeams: [bravo] }] }
  expect: { refused: TeamDenied, field: spec.target.team }
- why: entries in two stages
  given:
    set: &prod { spec.target.stage: prod }
    environments: none
    catalog: { target: { id: bravo/dispatch/prod } }
    ceilings: [{ sameStage: true }]
  expect: { refused: StageDenied, field: spec.subject.stage, admission: admitted }
- why: an entry that serves all stages
  given:
    set: *prod
    environments: none
    catalog: { target: { id: bravo/dispatch/prod, allStages: true } }
    ceilings: [{ sameStage: true }]
  expect: { pair: { subjectNamespace: shop, targetNamespace: shipping, target: bravo/dispatch/prod/intake } }
