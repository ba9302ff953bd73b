// The made-up hour of examples/gitops in examples/flows/hubble.jsonl. Run this file to print it.
import { drop, exchange, logOf, pod, request, WORLD } from '../support/hubble.js';

const [orders, cart, storefront] = ['orders', 'cart', 'storefront'].map((app) => pod('alpha-shop-dev', app));
const [intake, tracking] = ['intake', 'tracking'].map((app) => pod('bravo-dispatch-dev', app, 'node-b'));
const [invoices, metering] = ['invoices', 'metering'].map((app) => pod('charlie-billing-dev', app, 'node-b'));
const prometheus = pod('monitoring', { 'app.kubernetes.io/name': 'prometheus', version: 'v3' });

let connections = 0;
const next = (options) => ({ sourcePort: 40000 + connections, second: 240 * connections++, ...options });

export const EXAMPLE_LOG = logOf(
  request(orders, intake, 8080, 'POST /shipments', next()),
  request(orders, intake, 8080, 'POST /shipments?dry=1', next()),
  request(orders, intake, 8080, 'GET /shipments', next({ isRefused: true })),
  request(storefront, tracking, 8080, 'GET /shipments/1041', next()),
  request(storefront, tracking, 8080, 'GET /shipments/1187', next()),
  request(cart, tracking, 8080, 'GET /estimates/7731', next()),
  request(cart, tracking, 8080, 'GET /estimates/7802', next()),
  exchange(orders, invoices, 9090, next()),
  exchange(orders, cart, 8080, next()),
  drop(tracking, metering, 8125, next({ protocol: 'UDP' })),
  exchange(prometheus, orders, 9102, next()),
  exchange(orders, WORLD, 443, next({ traffic_direction: 'EGRESS', trace_observation_point: 'TO_STACK' })),
);

if (process.argv[1] === import.meta.filename) process.stdout.write(EXAMPLE_LOG);
