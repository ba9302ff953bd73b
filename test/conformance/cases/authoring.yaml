- why: pausing would outlast the expiry
  given: { set: { metadata.annotations: { crossplane.io/paused: 'true' } } }
  expect: &reserved { pair: {}, gate: { ReservedField: error }, admission: ReservedField }
- why: Crossplane's own label
  given: { set: { metadata.labels: { crossplane.io/composite: other } } }
  expect: *reserved
- why: pinning a revision
  given: { set: { spec.crossplane: { compositionUpdatePolicy: Manual } } }
  expect: *reserved
- why: Crossplane v1's fields, directly in spec
  given: { set: { spec.compositionRef: { name: other }, spec.resourceRefs: [] } }
  expect: *reserved
- why: a finalizer
  given: { set: { metadata.finalizers: [orphan] } }
  expect: *reserved
- why: an owner
  given: { set: { metadata.ownerReferences: [{ apiVersion: v1, kind: Node, name: some, uid: some }] } }
  expect: *reserved
- why: labels and annotations of the author's own
  given:
    set:
      metadata.labels: { team: bravo }
      metadata.annotations: { argocd.argoproj.io/sync-wave: '0', notcrossplane.io/paused: 'true' }
  expect: { pair: {} }
- why: routes on a TLS port
  given: { set: { network.ports: [443] } }
  expect: { pair: { ports: [443] }, gate: { HttpOnTlsPort: warning } }
- why: a TLS port with no routes
  given: { set: { network.ports: [443] }, unset: [network.http] }
  expect: { pair: { ports: [443], http: null } }
- why: an expiry among the annotations, which nothing enforces
  given: { set: { metadata.annotations: { expiresAt: '2027-03-01' } } }
  expect: &misplaced { pair: {}, gate: { InvalidSpec: error } }
- why: an expiry among the labels
  given: { set: { metadata.labels: { expiresAt: '2027-03-01' } } }
  expect: *misplaced
- why: a label that repeats the expiry
  given: { set: { metadata.labels: { expiresAt: '2027-03-01' }, spec.expiresAt: '2027-03-01' } }
  expect: { pair: {} }
