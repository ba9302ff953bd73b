// The made-up traffic of examples/outside in its hubble.jsonl. Run this file to print it.
import { entity, exchange, logOf, pod, WORLD } from '../support/hubble.js';

const [web, db, api, operator] = [
  pod('store', 'web'),
  pod('store', 'db'),
  pod('payments', 'api'),
  pod('db-operator', 'operator'),
];
const resolver = pod('kube-system', { 'k8s-app': 'kube-dns' });
const apiServer = entity('kube-apiserver', '10.0.0.3', 'reserved:remote-node');
const leaving = { traffic_direction: 'EGRESS', trace_observation_point: 'TO_STACK' };

let connections = 0;
const next = (options) => ({ sourcePort: 40000 + connections, second: 200 * connections++, ...options });

export const OUTSIDE_LOG = logOf(
  exchange(WORLD, web, 8443, next()),
  exchange(web, db, 5432, next()),
  exchange(db, db, 5432, next()),
  exchange(web, api, 8080, next()),
  exchange(
    api,
    entity('world', '203.0.113.20'),
    443,
    next({ ...leaving, destination_names: ['api.cards.example'] }),
  ),
  ['198.51.100.10', '198.51.100.11'].map((address) =>
    exchange(api, entity('world', address), 22, next(leaving)),
  ),
  exchange(operator, apiServer, 6443, next(leaving)),
  exchange(operator, db, 8000, next()),
  exchange(entity('host'), web, 8443, next()),
  [web, api, operator].map((caller) => exchange(caller, resolver, 53, next({ protocol: 'UDP' }))),
);

if (process.argv[1] === import.meta.filename) process.stdout.write(OUTSIDE_LOG);
