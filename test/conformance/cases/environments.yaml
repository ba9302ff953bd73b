- why: a regulated target
  given: { environments: { target: { tier: pci } } }
  expect: { refused: RegulatedTier, field: spec.target, says: bravo/dispatch/dev }
- why: a regulated subject, in capitals
  given: { environments: { subject: { tier: HIPAA } } }
  expect: { refused: RegulatedTier, field: spec.subject, says: alpha/shop/dev }
- why: a regulated target behind a shortened namespace
  given:
    set: { spec.target.product: pppppppppppppppppppppppppppppppppppppppppppppppppppppp }
    environments: { target: { tier: pci } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: a tier that is not regulated
  given: { environments: { target: { tier: elevated } } }
  expect: { pair: {} }
- why: the platform's own regulated tiers
  given: { settings: { environments: { regulatedTiers: [sox] } }, environments: { target: { tier: sox } } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: a target with no environment
  given: { environments: { target: absent } }
  expect: { refused: EnvironmentNotFound, field: spec.target, says: environments/bravo/dispatch/dev.yaml }
- why: a customer's environment is no party
  given: { environments: { target: { customer: acme, tier: pci } } }
  expect: { refused: EnvironmentNotFound, field: spec.target }
- why: an environment under a name that the function would not look up
  given: { environments: { target: { name: dispatch } } }
  expect: { refused: EnvironmentNotFound, field: spec.target }
- why: the platform's own environment names
  given:
    settings: { environments: { name: '{product}.{stage}' } }
    environments: { target: { name: dispatch.dev }, subject: { name: shop.dev } }
  expect: { pair: {} }
- why: a namespace that another team's names spell too
  given:
    set: { spec.target.team: a, spec.target.product: b-c }
    environments: { target: { team: a-b, product: c } }
  expect: { refused: NamespaceConflict, field: spec.target, says: belongs to a-b/c/dev }
- why: that namespace's real owner
  given: { set: { spec.target.team: a-b, spec.target.product: c } }
  expect: { pair: { target: a-b/c/dev/intake, targetNamespace: a-b-c-dev } }
- why: an undeclared dependency
  given: { environments: { subject: { dependencies: [] } } }
  expect: { pair: {}, gate: { DependencyNotDeclared: warning } }
- why: an undeclared dependency where consent is required
  given:
    {
      settings: { environments: { requireDependency: true } },
      environments: { subject: { dependencies: [] } },
    }
  expect:
    refused: DependencyNotDeclared
    field: spec.subject
    says: '- { team: bravo, product: dispatch, stage: dev, service: intake }'
- why: a declared dependency where consent is required
  given: { settings: { environments: { requireDependency: true } } }
  expect: { pair: {} }
- why: a dependency on another service, which has no grant
  given:
    { environments: { subject: { dependencies: [bravo/dispatch/dev/intake, bravo/dispatch/dev/tracking] } } }
  expect: { pair: {}, gate: { NotGranted: error } }
- why: a service that the environment does not have
  given: { environments: { target: { services: [tracking] } } }
  expect: { pair: {}, gate: { UnknownService: error } }
- why: a regulated sibling in a shared namespace
  given:
    settings: { namespace: '{team}-{stage}' }
    environments: { others: [{ id: bravo/cards/dev, tier: pci }] }
  expect: { refused: RegulatedTier, field: spec.target, says: bravo/cards/dev }
- why: a standard sibling in a shared namespace
  given:
    settings: { namespace: '{team}-{stage}' }
    environments: { others: [{ id: bravo/cards/dev }] }
  expect: { pair: { subjectNamespace: alpha-dev, targetNamespace: bravo-dev } }
- why: a rival under a template with no team
  given:
    settings: { namespace: '{product}-{stage}' }
    environments: { others: [{ id: charlie/dispatch/dev }] }
  expect: { refused: NamespaceConflict, field: spec.target, says: belongs to charlie/dispatch/dev }
- why: a rival whose environment has another name
  given:
    set: { spec.target.team: a, spec.target.product: b-c }
    settings: { environments: { name: '{team}.{product}.{stage}' } }
    environments:
      subject: { name: alpha.shop.dev }
      target: { name: a.b-c.dev }
      others: [{ id: a-b/c/dev, name: a-b.c.dev }]
  expect: { refused: NamespaceConflict, field: spec.target, says: belongs to a-b/c/dev }
