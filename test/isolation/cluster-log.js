// The made-up hour of examples/existing-cluster in its hubble.jsonl. Run this file to print it.
import { entity, exchange, logOf, pod, request, WORLD } from '../support/hubble.js';

const named = (namespace, name, labels) => pod(namespace, { 'app.kubernetes.io/name': name, ...labels });
const payment = (component) =>
  named('payments-prod', 'payment', { 'app.kubernetes.io/component': component });
const [frontend, orders] = [pod('checkout', { app: 'frontend', version: 'v1' }), pod('checkout', 'orders')];
const [traefik, kafka, prometheus] = [
  named('ingress', 'traefik'),
  named('kafka', 'kafka'),
  named('monitoring', 'prometheus'),
];
const [server, worker] = [payment('server'), payment('worker')];
const resolver = pod('kube-system', { 'k8s-app': 'kube-dns' });
const provider = entity('world', '198.51.100.20');

let connections = 0;
const next = (options) => ({ sourcePort: 40000 + connections, second: 200 * connections++, ...options });

export const CLUSTER_LOG = logOf(
  exchange(WORLD, traefik, 8443, next()),
  exchange(traefik, frontend, 8080, next()),
  exchange(frontend, orders, 8080, next()),
  exchange(frontend, named('prod-team-a', 'products'), 8080, next()),
  exchange(orders, server, 8080, next()),
  exchange(orders, kafka, 9092, next()),
  exchange(worker, kafka, 9092, next()),
  exchange(kafka, kafka, 9092, next()),
  exchange(
    server,
    provider,
    443,
    next({
      traffic_direction: 'EGRESS',
      trace_observation_point: 'TO_STACK',
      destination_names: ['api.cards.example'],
    }),
  ),
  exchange(entity('host'), server, 8080, next()),
  [server, kafka].map((target) => request(prometheus, target, 9090, 'GET /metrics', next())),
  [orders, server, kafka].map((caller) => exchange(caller, resolver, 53, next({ protocol: 'UDP' }))),
);

if (process.argv[1] === import.meta.filename) process.stdout.write(CLUSTER_LOG);
