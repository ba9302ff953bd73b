# The grant always names bravo/dispatch/dev. In `byFormer` that is now delta/freight/prod, and in `byNew` it
# was echo/post/test. Native admission sees only the name that the grant has.
- why: a grant under its target's former name keeps its policies
  given: &byFormer
    environments: none
    catalog: { target: &moved { id: delta/freight/prod, former: bravo/dispatch/dev } }
  expect: &kept
    pair: &movedPair
      subjectNamespace: shop
      targetNamespace: shipping
      target: delta/freight/prod/intake
      formerTarget: bravo/dispatch/dev
    gate: &warned { FormerOwner: warning }
- why: a grant under its target's new name
  given: &byNew { environments: none, catalog: { target: &arrived { former: echo/post/test } } }
  expect: &accepted
    pair: { subjectNamespace: shop, targetNamespace: shipping, formerTarget: echo/post/test }
- why: a grant under both parties' former names
  given:
    environments: none
    catalog: { subject: &movedCaller { id: golf/shop/dev, former: alpha/shop/dev }, target: *moved }
  expect:
    pair: { <<: *movedPair, subject: golf/shop/dev/orders, formerSubject: alpha/shop/dev }
    gate: *warned
- why: a former name has only its entry's services
  given: { <<: *byFormer, catalog: { target: { <<: *moved, services: { tracking: {} } } } }
  expect: { refused: UnknownService, field: spec.target.service }
- why: two of the three former labels give no former name
  given: { <<: *byFormer, malformedEntry: true, catalog: { target: { <<: *moved, former: bravo/dispatch } } }
  expect: { refused: EnvironmentNotFound, field: spec.target, gate: { InvalidSpec: error } }
- why: two of the three former labels leave the grants under the new name
  given: { <<: *byNew, malformedEntry: true, catalog: { target: { former: echo/post } } }
  expect: { pair: { subjectNamespace: shop, targetNamespace: shipping }, gate: { InvalidSpec: error } }
- why: two entries with one former name
  given:
    <<: *byFormer
    catalog:
      target: *moved
      others: [{ name: twin, id: golf/post/dev, former: bravo/dispatch/dev, services: { intake: {} } }]
  expect: { refused: NamespaceConflict, field: spec.target, says: twin }
- why: a former name never takes the grants of the entry that has that name
  given: { environments: none, catalog: { others: [{ <<: *moved, name: thief, services: { intake: {} } }] } }
  expect: { pair: { subjectNamespace: shop, targetNamespace: shipping }, gate: { NamespaceConflict: error } }
- why: a former name never takes the grants of the environment that has that name
  given: { catalog: { target: *moved } }
  expect: { pair: { subjectNamespace: shop }, gate: { NamespaceConflict: error } }

- why: a regulated tier under the former name
  given: { <<: *byFormer, catalog: { target: { <<: *moved, tier: pci } } }
  expect: &shut { refused: RegulatedTier, field: spec.target, gate: *warned }
- why: a regulated tier under the new name
  given: { <<: *byNew, catalog: { target: { <<: *arrived, tier: pci } } }
  expect: { refused: RegulatedTier, field: spec.target }
- why: an approval and its grant under the former name
  given:
    <<: &timed { environments: none, set: { spec.expiresAt: '2027-06-01' } }
    catalog: { target: { <<: *moved, tier: pci, approvals: [{}] } }
  expect: *kept
- why: an approval under the new name covers a grant under the former
  given:
    <<: *timed
    catalog: { target: { <<: *moved, tier: pci, approvals: [{ target: delta/freight/prod/intake }] } }
  expect: *kept
- why: an approval under the former name covers a grant under the new
  given:
    <<: *timed
    catalog: { target: { <<: *arrived, tier: pci, approvals: [{ target: echo/post/test/intake }] } }
  expect: *accepted
- why: an approval has the caller's new name, which only the caller's entry shows
  given:
    <<: *timed
    catalog: { subject: *movedCaller, target: { tier: pci, approvals: [{ subject: golf/shop/dev/orders }] } }
  expect:
    pair:
      subjectNamespace: shop
      targetNamespace: shipping
      subject: golf/shop/dev/orders
      formerSubject: alpha/shop/dev
    gate: *warned
- why: an approval for a mix of the two names
  given:
    <<: *timed
    catalog: { target: { <<: *moved, tier: pci, approvals: [{ target: delta/dispatch/dev/intake }] } }
  expect: { <<: *shut, gate: { <<: *warned, UnknownService: warning } }
- why: a ceiling on the new team requires an approval of a grant under the former
  given: { <<: *byFormer, ceilings: [{ appliesTo: { teams: [delta] }, requireApproval: true }] }
  expect: { refused: NotApproved, field: spec.target, gate: *warned }

- why: the former team is denied, and the grant has that name
  given: { <<: *byFormer, ceilings: [{ deniedTeams: [bravo] }] }
  expect: { refused: TeamDenied, field: spec.target.team, gate: *warned }
- why: the new team is denied, and the grant has the former name
  given: { <<: *byFormer, ceilings: [{ deniedTeams: [delta] }] }
  expect: { refused: TeamDenied, field: spec.target.team, gate: *warned, admission: admitted }
- why: the former team is denied, and the grant has the new name
  given: { <<: *byNew, ceilings: [{ deniedTeams: [echo] }] }
  expect: { refused: TeamDenied, field: spec.target.team, admission: admitted }
- why: the former service is denied, and the grant has that name
  given: { <<: *byFormer, ceilings: [{ deniedServices: [bravo/dispatch/dev/intake] }] }
  expect: { refused: ServiceDenied, field: spec.target.service, gate: *warned }
- why: the new service is denied, and the grant has the former name
  given: { <<: *byFormer, ceilings: [{ deniedServices: [delta/freight/prod/intake] }] }
  expect: { refused: ServiceDenied, field: spec.target.service, gate: *warned, admission: admitted }
- why: the caller's former service is denied, and the grant has the new name
  given:
    environments: none
    catalog: { subject: { former: golf/shop/dev } }
    ceilings: [{ deniedServices: [golf/shop/dev/orders] }]
  expect: { refused: ServiceDenied, field: spec.subject.service, admission: admitted }
- why: a ceiling applies to the new team and stage, and the grant has the former name
  given: { <<: *byFormer, ceilings: [{ appliesTo: { teams: [delta], stages: [prod] }, allowedPorts: [1] }] }
  expect:
    <<: &port { refused: PortDenied, field: 'spec.capability.network.ports[0]', admission: admitted }
    gate: *warned
- why: a ceiling applies to the former team and stage, and the grant has the new name
  given: { <<: *byNew, ceilings: [{ appliesTo: { teams: [echo], stages: [test] }, allowedPorts: [1] }] }
  expect: *port
- why: one name must match every appliesTo list
  given: { <<: *byNew, ceilings: [{ appliesTo: { teams: [bravo], stages: [test] }, allowedPorts: [1] }] }
  expect: *accepted

- why: betweenTeams binds a call that was a team's own
  given:
    environments: none
    set: &ownCall { spec.target.team: alpha }
    catalog: { target: { id: bravo/dispatch/dev, former: alpha/dispatch/dev } }
    ceilings: &between [{ appliesTo: { betweenTeams: true }, allowedPorts: [1] }]
  expect: { <<: *port, gate: *warned }
- why: betweenTeams binds a call that is becoming a team's own
  given:
    environments: none
    set: *ownCall
    catalog: { target: { id: alpha/dispatch/dev, former: bravo/dispatch/dev } }
    ceilings: *between
  expect: *port
- why: betweenTeams spares a team's own call while the whole team moves
  given:
    environments: none
    set: *ownCall
    catalog: { subject: *movedCaller, target: { id: golf/dispatch/dev, former: alpha/dispatch/dev } }
    ceilings: *between
  expect:
    pair:
      subjectNamespace: shop
      targetNamespace: shipping
      subject: golf/shop/dev/orders
      target: golf/dispatch/dev/intake
      formerSubject: alpha/shop/dev
      formerTarget: alpha/dispatch/dev
    gate: *warned
- why: sameStage binds the new stage, and the grant has the former name
  given: { <<: *byFormer, ceilings: &sameStage [{ sameStage: true }] }
  expect:
    { <<: &stage { refused: StageDenied, field: spec.subject.stage, admission: admitted }, gate: *warned }
- why: sameStage binds the former stage, and the grant has the new name
  given: { <<: *byNew, ceilings: *sameStage }
  expect: *stage
- why: sameStage spares two parties that move to one stage
  given:
    environments: none
    catalog: { subject: { id: golf/shop/prod, former: alpha/shop/dev }, target: *moved }
    ceilings: *sameStage
  expect:
    pair: { <<: *movedPair, subject: golf/shop/prod/orders, formerSubject: alpha/shop/dev }
    gate: *warned

- why: a dependency and its grant under the former name
  given:
    <<: &consent { settings: { environments: { requireDependency: true } }, catalog: { target: *moved } }
    environments: { target: absent }
  expect: *kept
- why: a dependency under the new name consents to a grant under the former
  given:
    { <<: *consent, environments: { target: absent, subject: { dependencies: [delta/freight/prod/intake] } } }
  expect: *kept
- why: a dependency under the former name consents to a grant under the new
  given:
    <<: *consent
    catalog: { target: *arrived }
    environments: { target: absent, subject: { dependencies: [echo/post/test/intake] } }
  expect: *accepted
- why: a dependency under neither name
  given: { <<: *consent, environments: { target: absent, subject: { dependencies: [] } } }
  expect: { refused: DependencyNotDeclared, field: spec.subject, gate: *warned }

- why: a service that calls itself by its two names
  given:
    { <<: *byFormer, set: { spec.subject: { team: delta, product: freight, stage: prod, service: intake } } }
  expect:
    refused: InvalidSpec
    field: spec.subject
    says: the same service
    afterLookups: true
    admission: admitted
- why: a call between replicas under the former name
  given:
    <<: *byFormer
    set:
      spec.subject: { team: bravo, product: dispatch, stage: dev, service: intake }
      network.betweenReplicas: true
  expect:
    pair:
      <<: *movedPair
      subjectNamespace: shipping
      subject: delta/freight/prod/intake
      formerSubject: bravo/dispatch/dev
    gate: *warned
