// Writes records in the shape that `hubble observe -o jsonpb` prints.
import { createHash } from 'node:crypto';

const START = Date.parse('2030-03-01T09:00:00Z');

export const WORLD = { address: '203.0.113.7', endpoint: { identity: 2, labels: ['reserved:world'] } };
export const GATEWAY = { address: '10.0.0.2', endpoint: { identity: 8, labels: ['reserved:ingress'] } };

/** An end that is no pod, such as `remote-node`. */
export function entity(name, address = '10.0.0.1', ...labels) {
  return { address, endpoint: { identity: 1, labels: [`reserved:${name}`, ...labels] } };
}

/** `labels` is a map, or the value of `app`. */
export function pod(namespace, labels, node = 'node-a') {
  const own = typeof labels === 'string' ? { app: labels } : labels;
  const hash = createHash('sha256')
    .update(JSON.stringify([namespace, own]))
    .digest();
  const all = { 'io.cilium.k8s.policy.cluster': 'default', ...own, 'io.kubernetes.pod.namespace': namespace };
  return {
    address: `10.${hash[0]}.${hash[1]}.${hash[2]}`,
    node,
    endpoint: {
      identity: 256 + hash.readUInt16BE(3),
      namespace,
      labels: Object.entries(all)
        .map(([key, value]) => `k8s:${key}=${value}`)
        .sort(),
      pod_name: `${Object.values(own)[0]}-${hash.toString('hex', 5, 8)}`,
    },
  };
}

/** By default a SYN that reaches the callee. Other keys are fields of the flow. */
export function packet(from, to, port, options = {}) {
  const { sourcePort = 40000, protocol = 'TCP', flags = { SYN: true }, second = 0, ...fields } = options;
  const time = new Date(START + second * 1000).toISOString().replace('Z', '000001Z');
  const ports = { source_port: sourcePort, destination_port: port };
  const flow = {
    time,
    verdict: 'FORWARDED',
    IP: { source: from.address, destination: to.address, ipVersion: 'IPv4' },
    l4: { [protocol]: protocol === 'TCP' && !fields.l7 ? { ...ports, flags } : ports },
    source: from.endpoint,
    destination: to.endpoint,
    Type: 'L3_L4',
    node_name: to.node ?? from.node,
    event_type: { type: 4 },
    traffic_direction: 'INGRESS',
    trace_observation_point: 'TO_ENDPOINT',
    is_reply: false,
    ...fields,
  };
  return { flow, node_name: flow.node_name, time };
}

/** A packet and its reply. */
export function exchange(from, to, port, { sourcePort = 40000, ...options } = {}) {
  const back = { ...options, sourcePort: port, flags: { SYN: true, ACK: true }, is_reply: true };
  return [packet(from, to, port, { ...options, sourcePort }), packet(to, from, sourcePort, back)];
}

/** Cilium logs a denied packet twice: as a policy verdict, and as a drop. */
export function drop(from, to, port, options = {}) {
  const dropped = {
    verdict: 'DROPPED',
    drop_reason_desc: 'POLICY_DENIED',
    trace_observation_point: undefined,
  };
  return [
    packet(from, to, port, { ...dropped, event_type: { type: 5 }, ...options }),
    packet(from, to, port, {
      ...dropped,
      event_type: { type: 1, sub_type: 133 },
      is_reply: undefined,
      ...options,
    }),
  ];
}

/** A connection through the proxy with one request, such as `GET /a`. A refused one gets a 403. */
export function request(from, to, port, line, { sourcePort = 40000, isRefused, headers, ...options } = {}) {
  const [method, path] = line.split(/ (.*)/s);
  const http = { method, url: `http://service.example${path}`, protocol: 'HTTP/1.1', headers };
  const common = { Type: 'L7', event_type: { type: 129 }, trace_observation_point: undefined, ...options };
  return [
    packet(from, to, port, { ...options, sourcePort }),
    packet(from, to, port, {
      ...common,
      sourcePort,
      verdict: isRefused ? 'DROPPED' : 'FORWARDED',
      l7: { type: 'REQUEST', http },
      Summary: `HTTP/1.1 ${method} ${http.url}`,
    }),
    packet(to, from, sourcePort, {
      ...common,
      sourcePort: port,
      is_reply: true,
      l7: { type: 'RESPONSE', http: { ...http, code: isRefused ? 403 : 200 } },
    }),
  ];
}

export function logOf(...records) {
  return records
    .flat(Infinity)
    .map((record) => `${JSON.stringify(record)}\n`)
    .join('');
}
