- why: a method in lower case
  given: { set: { network.http: [{ method: get, path: '/status' }] } }
  expect: { pair: { http: [{ method: GET, path: '/status(?:\?.*)?' }] } }
- why: a parameter is one segment
  given: { set: { network.http: [{ method: GET, path: '/shipments/{id}/events' }] } }
  expect: { pair: { http: [{ method: GET, path: '/shipments/[^/?;]+/events(?:\?.*)?' }] } }
- why: a subtree ends on a segment boundary
  given: { set: { network.http: [{ method: GET, path: '/shipments/**' }] } }
  expect: { pair: { http: [{ method: GET, path: '/shipments(?:/[^?;]*)?(?:\?.*)?' }] } }
- why: every path
  given: { set: { network.http: [{ method: GET, path: '/**' }] } }
  expect: { pair: { http: [{ method: GET, path: '(?:/[^?;]*)?(?:\?.*)?' }] } }
- why: the root
  given: { set: { network.http: [{ method: GET, path: '/' }] } }
  expect: { pair: { http: [{ method: GET, path: '/(?:\?.*)?' }] } }
- why: a trailing slash is literal
  given: { set: { network.http: [{ method: GET, path: '/shipments/' }] } }
  expect: { pair: { http: [{ method: GET, path: '/shipments/(?:\?.*)?' }] } }
- why: a dot is a dot
  given: { set: { network.http: [{ method: GET, path: '/v1.0/.well-known/...' }] } }
  expect: { pair: { http: [{ method: GET, path: '/v1\.0/\.well-known/\.\.\.(?:\?.*)?' }] } }
- why: all the literal punctuation
  given: { set: { network.http: [{ method: POST, path: '/v1/things:batchGet/a-b_c~d@e,f=g' }] } }
  expect: { pair: { http: [{ method: POST, path: '/v1/things:batchGet/a-b_c~d@e,f=g(?:\?.*)?' }] } }
- why: a literal path of 85 bytes
  given:
    {
      set:
        {
          network.http:
            [
              {
                method: GET,
                path: '/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',
              },
            ],
        },
    }
  expect:
    {
      pair:
        {
          http:
            [
              {
                method: GET,
                path: '/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa(?:\?.*)?',
              },
            ],
        },
    }
- why: the longest subtree with a parameter
  given:
    {
      set:
        {
          network.http:
            [
              {
                method: GET,
                path: '/{a-long-name-costs-nothing}/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/**',
              },
            ],
        },
    }
  expect:
    {
      pair:
        {
          http:
            [
              {
                method: GET,
                path: '/[^/?;]+/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa(?:/[^?;]*)?(?:\?.*)?',
              },
            ],
        },
    }
- why: a literal path of 86 bytes is anchored
  given:
    {
      set:
        {
          network.http:
            [
              {
                method: GET,
                path: /aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,
              },
            ],
        },
    }
  expect:
    {
      pair:
        {
          http:
            [
              {
                method: GET,
                path: '^/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa(?:\?.*)?',
              },
            ],
        },
    }
- why: a long route with four parameters
  given:
    {
      set:
        {
          network.http:
            [
              {
                method: POST,
                path: '/api/v1/organizations/{org}/projects/{project}/environments/{env}/deployments/{id}',
              },
            ],
        },
    }
  expect:
    {
      pair:
        {
          http:
            [
              {
                method: POST,
                path: '^/api/v1/organizations/[^/?;]+/projects/[^/?;]+/environments/[^/?;]+/deployments/[^/?;]+(?:\?.*)?',
              },
            ],
        },
    }
- why: a subtree with a parameter, too long even when anchored
  given:
    {
      set:
        {
          network.http:
            [{ method: GET, path: '/{a}/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/**' }],
        },
    }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'too long for Envoy' }
- why: a glob
  given: { set: { network.http: [{ method: GET, path: '/api/*' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'end with /**' }
- why: a subtree in the middle
  given: { set: { network.http: [{ method: GET, path: '/api/**/x' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'is not a glob' }
- why: a regex wildcard
  given: { set: { network.http: [{ method: GET, path: '/a/.*' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'is not a regex' }
- why: a character class
  given: { set: { network.http: [{ method: GET, path: '/a/[0-9]+' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write {name}' }
- why: an alternation
  given: { set: { network.http: [{ method: GET, path: '/(a|b)' }] } }
  expect:
    {
      refused: InvalidSpec,
      field: 'spec.capability.network.http[0].path',
      says: 'one route for each alternative',
    }
- why: an Express parameter
  given: { set: { network.http: [{ method: GET, path: '/users/:id' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write "/users/{id}"' }
- why: no leading slash
  given: { set: { network.http: [{ method: GET, path: 'shipments' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write "/shipments"' }
- why: a parameter in part of a segment
  given: { set: { network.http: [{ method: GET, path: '/files/{name}.json' }] } }
  expect: { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'as a whole segment' }
- why: a doubled slash
  given: { set: { network.http: [{ method: GET, path: '/a//b' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write the resolved path' }
- why: a parent segment
  given: { set: { network.http: [{ method: GET, path: '/a/../b' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write the resolved path' }
- why: a final dot segment
  given: { set: { network.http: [{ method: GET, path: '/a/.' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write the resolved path' }
- why: an escaped slash
  given: { set: { network.http: [{ method: GET, path: '/a%2Fb' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write the resolved path' }
- why: a query
  given: { set: { network.http: [{ method: GET, path: '/a?b=c' }] } }
  expect:
    {
      refused: InvalidSpec,
      field: 'spec.capability.network.http[0].path',
      says: 'any query string is allowed',
    }
- why: a fragment
  given: { set: { network.http: [{ method: GET, path: '/a#b' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write the path alone' }
- why: a space
  given: { set: { network.http: [{ method: GET, path: '/a b' }] } }
  expect:
    {
      refused: InvalidSpec,
      field: 'spec.capability.network.http[0].path',
      says: 'has a character that a route cannot hold',
    }
- why: an empty path, which Cilium reads as any
  given: { set: { network.http: [{ method: GET, path: '' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].path', says: 'write a literal path' }
- why: any method
  given: { set: { network.http: [{ method: '*', path: '/a' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].method', says: 'a route for each method' }
- why: two methods in one
  given: { set: { network.http: [{ method: 'GET|PUT', path: '/a' }] } }
  expect:
    { refused: InvalidSpec, field: 'spec.capability.network.http[0].method', says: 'a route for each method' }
