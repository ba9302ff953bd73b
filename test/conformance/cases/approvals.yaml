- why: an approval admits its call to a regulated target
  given: &approved
    set: &timed { spec.expiresAt: '2027-06-01' }
    environments: none
    catalog: { target: &pci { tier: pci, approvals: [{}] } }
  expect: &accepted { pair: &placed { subjectNamespace: shop, targetNamespace: shipping } }
- why: with no approval, the refusal prints the one to ask for
  given: { <<: *approved, catalog: { target: { tier: pci } } }
  expect:
    <<: &shut { refused: RegulatedTier, field: spec.target }
    says: 'catalog/shipping.yaml: - { subject: alpha/shop/dev/orders, target: bravo/dispatch/dev/intake, ports: [8080], until: 2027-06-01,'
- why: an approval for more ports than the grant has
  given: { <<: *approved, catalog: { target: { tier: pci, approvals: [{ ports: [443, 8080] }] } } }
  expect: *accepted
- why: a port that the approval lacks
  given: { <<: *approved, set: &twoPorts { <<: *timed, network.ports: [8080, 9090] } }
  expect: { <<: *shut, says: 'spec.approvals[0].ports' }
- why: an approval is for TCP by default
  given: { <<: *approved, set: &udp { <<: *timed, network.protocol: UDP }, unset: [network.http] }
  expect: { <<: *shut, says: 'spec.approvals[0].protocol' }
- why: an approval for UDP does not cover TCP
  given: { <<: *approved, catalog: &forUdp { target: { tier: pci, approvals: [{ protocol: UDP }] } } }
  expect: { <<: *shut, says: 'spec.approvals[0].protocol' }
- why: an approval for UDP covers UDP
  given: { <<: *approved, set: *udp, unset: [network.http], catalog: *forUdp }
  expect: { pair: { <<: *placed, protocol: UDP, http: null } }
- why: approvals for other callers, other targets and the call back
  given:
    <<: *approved
    catalog:
      target:
        tier: pci
        approvals:
          - { subject: alpha/shop/dev/cart }
          - { subject: alpha/shop/prod/orders }
          - { subject: alpha/search/dev/orders }
          - { subject: delta/shop/dev/orders }
          - { target: bravo/dispatch/dev/tracking }
          - { target: bravo/dispatch/prod/intake }
          - { subject: bravo/dispatch/dev/intake, target: alpha/shop/dev/orders }
  expect: { <<: *shut, gate: { UnknownService: warning } }
- why: an approval for a whole namespace does not cover one of its services
  given:
    <<: *approved
    catalog:
      subject: { services: { orders: {}, any: { allPods: true } } }
      target: { tier: pci, approvals: [{ subject: alpha/shop/dev/any }] }
  expect: *shut
- why: no approval covers references
  given:
    <<: *approved
    settings: { references: {} }
    set:
      <<: *timed
      spec.capability.references:
        from: [{ group: gateway.networking.k8s.io, kind: HTTPRoute }]
        to: [{ group: '', kind: Service, name: intake }]
  expect: { <<: *shut, says: references }
- why: no approval covers a grant that never expires
  given: { <<: *approved, set: {} }
  expect: { <<: *shut, says: 'spec.approvals[0].until' }
- why: a grant that ends just when its approval does, in another time zone
  given: { <<: *approved, set: { spec.expiresAt: '2027-06-30T02:00:00+02:00' } }
  expect: *accepted
- why: a grant that outlasts its approval by a second
  given: { <<: *approved, set: { spec.expiresAt: '2027-06-30T00:00:01Z' } }
  expect: { <<: *shut, says: 'spec.approvals[0].until' }
- why: a lapsed approval
  given: { <<: *approved, catalog: { target: { tier: pci, approvals: [&lapsed { until: '2026-12-31' }] } } }
  expect:
    { <<: *shut, says: 'spec.approvals[0].until in catalog/shipping.yaml lapsed', gate: { Expired: warning } }
- why: a lapsed approval beside its successor
  given: { <<: *approved, catalog: { target: { tier: pci, approvals: [*lapsed, {}] } } }
  expect: { <<: *accepted, gate: { Expired: warning } }
- why: the ports of two approvals do not add up
  given:
    { <<: *approved, set: *twoPorts, catalog: { target: { tier: pci, approvals: [{}, { ports: [9090] }] } } }
  expect: *shut
- why: one approval's port and another's time do not add up
  given:
    <<: *approved
    catalog: { target: { tier: pci, approvals: [{ until: '2027-02-01' }, { ports: [9090] }] } }
  expect: *shut
- why: an approval does not lift a ceiling
  given: { <<: *approved, ceilings: [{ allowedPorts: [443] }] }
  expect: { refused: PortDenied, field: 'spec.capability.network.ports[0]' }

- why: a regulated subject with an approval of its own
  given: { <<: *approved, catalog: { subject: *pci } }
  expect: *accepted
- why: the caller's entry cannot approve for a regulated target
  given: { <<: *approved, catalog: { subject: { approvals: [{}] }, target: { tier: pci } } }
  expect: *shut
- why: both parties are regulated, and both approve
  given: { <<: *approved, catalog: { subject: *pci, target: *pci } }
  expect: *accepted
- why: both parties are regulated, and only the target approves
  given: { <<: *approved, catalog: { subject: { tier: pci }, target: *pci } }
  expect: { refused: RegulatedTier, field: spec.subject, says: catalog/shop.yaml }
- why: both parties are regulated, and only the subject approves
  given: { <<: *approved, catalog: { subject: *pci, target: { tier: pci } } }
  expect: { <<: *shut, says: catalog/shipping.yaml }
- why: an entry approves for its regulated environment
  given: { set: *timed, environments: { target: { tier: pci } }, catalog: { target: { approvals: [{}] } } }
  expect: *accepted

- why: a ceiling requires an approval, and there is none
  given: { <<: *approved, catalog: {}, ceilings: &required [{ requireApproval: true }] }
  expect:
    <<: &notApproved { refused: NotApproved, field: spec.target }
    says: 'catalog/shipping.yaml: - { subject: alpha/shop/dev/orders, target: bravo/dispatch/dev/intake, ports: [8080], until: 2027-06-01,'
- why: a ceiling requires an approval, and the target's entry has it
  given: { <<: *approved, catalog: &standard { target: { approvals: [{}] } }, ceilings: *required }
  expect: *accepted
- why: a ceiling requires an approval, and only the subject's entry has it
  given: { <<: *approved, catalog: { subject: { approvals: [{}] } }, ceilings: *required }
  expect: *notApproved
- why: a ceiling requires an approval, and the grant is wider than it
  given: { <<: *approved, set: *twoPorts, catalog: *standard, ceilings: *required }
  expect: { <<: *notApproved, says: 'spec.approvals[0].ports' }
- why: a ceiling requires an approval, and there is no catalog to hold one
  given: { set: *timed, ceilings: *required }
  expect: *notApproved
- why: a ceiling requires an approval, and the target has only an environment
  given: { set: *timed, catalog: { target: absent }, ceilings: *required }
  expect: *notApproved
- why: ceilings that require no approval of this grant
  given:
    <<: *approved
    catalog: {}
    ceilings: [{ requireApproval: false }, { appliesTo: { stages: [prod] }, requireApproval: true }]
  expect: *accepted

- why: an approval whose until is no date
  given:
    <<: &malformed { <<: *approved, malformedEntry: true }
    catalog: { target: { tier: pci, approvals: [{ until: soon }] } }
  expect: { <<: &faulty { <<: *shut, gate: { InvalidSpec: error } }, says: 'spec.approvals[0].until' }
- why: an approval that gives no reason
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ because: ' ' }] } } }
  expect: { <<: *faulty, says: 'spec.approvals[0].because' }
- why: an approval with no ports
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ ports: [] }] } } }
  expect: { <<: *faulty, says: 'spec.approvals[0].ports' }
- why: an approval for a wildcard
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ subject: alpha/shop/dev/* }] } } }
  expect: { <<: *faulty, says: 'spec.approvals[0].subject' }
- why: an approval with a misspelt protocol field
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ protocl: UDP }] } } }
  expect: { <<: *faulty, says: 'spec.approvals[0].protocl' }
- why: an approval with an emptied protocol
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ protocol: null }] } } }
  expect: { <<: *faulty, says: 'spec.approvals[0].protocol' }
- why: approvals that are no list
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: all } } }
  expect: { <<: *faulty, says: 'spec.approvals: ' }
- why: a malformed approval leaves the next one in force
  given: { <<: *malformed, catalog: { target: { tier: pci, approvals: [{ until: soon }, {}] } } }
  expect: &kept { pair: *placed, gate: { InvalidSpec: error } }
- why: a malformed approval leaves the grants that need none
  given: { <<: *malformed, catalog: { target: { approvals: [{ until: soon }] } } }
  expect: *kept
