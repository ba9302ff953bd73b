import { request } from 'node:http';
import { join } from 'node:path';
import { run } from '../support/command.js';
import { writeTree } from '../support/files.js';
import { eventually, findProgram, freePort, startProcess } from '../support/processes.js';

export const ENVOY = findProgram('envoy', 'ENVOY');
const FLAGS = ['--concurrency', '1', '--disable-hot-restart'];

const typed = (name, type, config) => ({
  name,
  typed_config: { '@type': `type.googleapis.com/envoy.extensions.filters.${type}`, ...config },
});
const matcher = (name, regex) => ({ header: { name, string_match: { safe_regex: { regex } } } });

/** A listener with Cilium's path settings, which answers 200 to what a rendered policy's HTTP rules allow. */
function listener(port, rules) {
  const permissions = rules.map(({ method, path }) => ({
    and_rules: { rules: [matcher(':method', method), matcher(':path', path)] },
  }));
  const policies = { grant: { permissions, principals: [{ any: true }] } };
  const routes = [{ match: { prefix: '/' }, direct_response: { status: 200 } }];
  const manager = typed('manager', 'network.http_connection_manager.v3.HttpConnectionManager', {
    stat_prefix: `port${port}`,
    normalize_path: true,
    merge_slashes: true,
    use_remote_address: true,
    skip_xff_append: true,
    path_with_escaped_slashes_action: 'UNESCAPE_AND_REDIRECT',
    route_config: { virtual_hosts: [{ name: 'all', domains: ['*'], routes }] },
    http_filters: [
      typed('rbac', 'http.rbac.v3.RBAC', { rules: { action: 'ALLOW', policies } }),
      typed('router', 'http.router.v3.Router'),
    ],
  });
  return {
    address: { socket_address: { address: '127.0.0.1', port_value: port } },
    filter_chains: [{ filters: [manager] }],
  };
}

function configure(listeners) {
  const file = join(
    writeTree({ 'envoy.json': JSON.stringify({ static_resources: { listeners } }) }),
    'envoy.json',
  );
  return ['--config-path', file, ...FLAGS];
}

/** Whether Envoy would load these rules, and what it says if not. */
export async function load(rules) {
  const { status, stderr } = await run(ENVOY, [...configure([listener(1, rules)]), '--mode', 'validate']);
  return { isLoaded: status === 0, log: stderr };
}

/** One port for each list of rules. */
export async function startEnvoy(ruleLists) {
  const ports = new Set();
  while (ports.size < ruleLists.length) ports.add(await freePort());
  const envoy = startProcess(
    ENVOY,
    configure([...ports].map((port, index) => listener(port, ruleLists[index]))),
  );
  await eventually(() => {
    if (!envoy.output().includes('starting workers'))
      throw new Error(`Envoy has not started:\n${envoy.output()}`);
  });
  return { ports: [...ports], stop: () => envoy.stop() };
}

/** The status for a request whose path is sent exactly as given. */
export function send(port, method, path) {
  return new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', port, method, path }, (response) => resolve(response.resume().statusCode))
      .on('connect', (response, socket) => (socket.destroy(), resolve(response.statusCode)))
      .on('error', reject)
      .end();
  });
}
