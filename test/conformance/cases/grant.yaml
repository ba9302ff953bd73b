- why: the README's grant
  given: {}
  expect: { pair: {} }
- why: with no http there is no rules key, which would start a proxy
  given: { unset: [network.http] }
  expect: { pair: { http: null } }
- why: UDP in lower case
  given: { set: { network.protocol: udp }, unset: [network.http] }
  expect: { pair: { protocol: UDP, http: null } }
- why: the lowest and highest port, and a repeat
  given: { set: { network.ports: [65535, 1, 65535] } }
  expect: { pair: { ports: [65535, 1] } }
- why: forty ports
  given:
    set:
      network.ports:
        &forty [
          1,
          2,
          3,
          4,
          5,
          6,
          7,
          8,
          9,
          10,
          11,
          12,
          13,
          14,
          15,
          16,
          17,
          18,
          19,
          20,
          21,
          22,
          23,
          24,
          25,
          26,
          27,
          28,
          29,
          30,
          31,
          32,
          33,
          34,
          35,
          36,
          37,
          38,
          39,
          40,
        ]
  expect: { pair: { ports: *forty } }
- why: authentication goes on the ingress half alone
  given: { set: { network.authentication: { mode: required } } }
  expect: { pair: { authentication: true }, gate: { DeprecatedAuthentication: warning } }
- why: two services of one namespace
  given: { set: { spec.subject: { team: bravo, product: dispatch, stage: dev, service: tracking } } }
  expect: { pair: { subject: bravo/dispatch/dev/tracking, subjectNamespace: bravo-dispatch-dev } }
- why: a name of 63 characters
  given: { set: { metadata.name: &long aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa } }
  expect: { pair: { name: *long } }
- why: a namespace of 63 characters is kept
  given: { set: { spec.target.product: ppppppppppppppppppppppppppppppppppppppppppppppppppppp } }
  expect:
    pair:
      target: bravo/ppppppppppppppppppppppppppppppppppppppppppppppppppppp/dev/intake
      targetNamespace: bravo-ppppppppppppppppppppppppppppppppppppppppppppppppppppp-dev
- why: a namespace of 64 characters is cut and hashed
  given: { set: { spec.target.product: pppppppppppppppppppppppppppppppppppppppppppppppppppppp } }
  expect:
    pair:
      target: bravo/pppppppppppppppppppppppppppppppppppppppppppppppppppppp/dev/intake
      targetNamespace: bravo-pppppppppppppppppppppppppppppppppppppppppppppppppp-18c518
- why: names that YAML 1.1 would read as a boolean or a number
  given: { set: { spec.target.stage: 'no', spec.target.service: '010', spec.subject.service: '1e3' } }
  expect:
    pair: { target: bravo/dispatch/no/010, targetNamespace: bravo-dispatch-no, subject: alpha/shop/dev/1e3 }
- why: the platform's own conventions
  given: { settings: { namespace: 'ns-{stage}-{team}-{product}', serviceLabel: app.kubernetes.io/name } }
  expect:
    pair:
      {
        subjectNamespace: ns-dev-alpha-shop,
        targetNamespace: ns-dev-bravo-dispatch,
        label: app.kubernetes.io/name,
      }

- why: a name of 64 characters
  given: { set: { metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa } }
  expect: { refused: InvalidSpec, field: metadata.name, says: up to 63 }
- why: a service that calls itself
  given: { set: { spec.subject: { team: bravo, product: dispatch, stage: dev, service: intake } } }
  expect: { refused: InvalidSpec, field: spec.subject, says: the same service }
- why: a wildcard party
  given: { set: { spec.subject.service: '*' } }
  expect: { refused: InvalidSpec, field: spec.subject.service, says: lower-case letters }
- why: a party with no service would select every pod
  given: { unset: [spec.target.service] }
  expect: { refused: InvalidSpec, field: spec.target.service, says: is missing }
- why: an unknown field of a party
  given: { set: { spec.subject.namespace: other } }
  expect: { refused: InvalidSpec, field: spec.subject.namespace }
- why: http with UDP
  given: { set: { network.protocol: Udp } }
  expect: { refused: InvalidSpec, field: spec.capability.network.http, says: need TCP }
- why: a protocol that is neither
  given: { set: { network.protocol: ANY } }
  expect: { refused: InvalidSpec, field: spec.capability.network.protocol, says: TCP or UDP }
- why: an empty http list
  given: { set: { network.http: [] } }
  expect: { refused: InvalidSpec, field: spec.capability.network.http, says: 1 to 64 routes }
- why: an empty route
  given: { set: { network.http: [{}] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].method', says: is missing }
- why: http left empty
  given: { set: { network.http: null } }
  expect: { refused: InvalidSpec, field: spec.capability.network.http, says: is empty }
- why: http misspelt
  given: { set: { network.htpp: [{ method: GET, path: / }] }, unset: [network.http] }
  expect: { refused: InvalidSpec, field: spec.capability.network.htpp, says: did you mean http? }
- why: http indented one level too high
  given: { set: { spec.capability.http: [{ method: GET, path: / }] }, unset: [network.http] }
  expect: { refused: InvalidSpec, field: spec.capability.http, says: move it under spec.capability.network }
- why: a matcher that a route does not have
  given: { set: { network.http: [{ method: GET, path: /, host: example.com }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].host', says: not a known field }
- why: expiresAt misspelt
  given: { set: { spec.expiresat: '2099-01-01' } }
  expect: { refused: InvalidSpec, field: spec.expiresat, says: did you mean expiresAt? }
- why: authentication switched off
  given: { set: { network.authentication: { mode: disabled } } }
  expect: { refused: InvalidSpec, field: spec.capability.network.authentication.mode, says: write required }
- why: port 0, which Cilium reads as every port
  given: { set: { network.ports: [0] } }
  expect: { refused: InvalidSpec, field: &port 'spec.capability.network.ports[0]', says: 1 to 65535 }
- why: port 99999
  given: { set: { network.ports: [99999] } }
  expect: { refused: InvalidSpec, field: *port, says: 1 to 65535 }
- why: a port in quotes
  given: { set: { network.ports: ['8080'] } }
  expect: { refused: InvalidSpec, field: *port, says: without quotes }
- why: a port range
  given: { set: { network.ports: [8080-8090] } }
  expect: { refused: InvalidSpec, field: *port, says: list each port }
- why: a named port
  given: { set: { network.ports: [http] } }
  expect: { refused: InvalidSpec, field: *port, says: the pod listens on }
- why: an empty port list
  given: { set: { network.ports: [] } }
  expect: { refused: InvalidSpec, field: spec.capability.network.ports, says: 1 to 40 }
- why: no ports
  given: { unset: [network.ports] }
  expect: { refused: InvalidSpec, field: spec.capability.network.ports, says: is missing }
- why: forty-one ports
  given:
    set:
      network.ports:
        [
          1,
          2,
          3,
          4,
          5,
          6,
          7,
          8,
          9,
          10,
          11,
          12,
          13,
          14,
          15,
          16,
          17,
          18,
          19,
          20,
          21,
          22,
          23,
          24,
          25,
          26,
          27,
          28,
          29,
          30,
          31,
          32,
          33,
          34,
          35,
          36,
          37,
          38,
          39,
          40,
          41,
        ]
  expect: { refused: InvalidSpec, field: spec.capability.network.ports, says: 1 to 40 }
