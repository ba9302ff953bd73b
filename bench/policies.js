import { environment, grant, layOut } from '../test/support/documents.js';
import { writeRepository, writeTree } from '../test/support/files.js';
import { COMMAND } from '../test/support/paths.js';
import { baseline, pods, policy, tcp } from '../test/migration/policies.js';
import { seconds } from './commands.js';
import { interleave, report } from './report.js';

const TEAMS = 20;
const ROUNDS = 3;

/**
 * Two policies for each service, which calls its neighbour and one hub. The number of namespaces stays the
 * same, so each of them and the hub grow with the size. Half of the calls between neighbours are granted.
 */
function platform(size) {
  const team = (index) => `team${index % TEAMS}`;
  const app = (index) => `service${index % size}`;
  const selector = (index) => pods(`${team(index)}-product-dev`, app(index));
  const service = (index) => `${team(index)}/product/dev/${app(index)}`;
  const http = [{ method: 'GET', path: '/items' }];
  const all = Array.from({ length: size }, (_, index) => index);

  const files = all.map((index) => {
    const half = (rules) =>
      policy(`${team(index)}-product-dev`, {
        endpointSelector: { matchLabels: { app: app(index) } },
        ...rules,
      });
    const fromAll = index === 0 ? [{ fromEndpoints: all.map(selector), toPorts: tcp(9090) }] : [];
    const toHub = { toEndpoints: [selector(0)], toPorts: tcp(9090) };
    const documents = [
      half({ egress: [{ toEndpoints: [selector(index + 1)], toPorts: tcp(8080) }, toHub] }),
      half({
        ingress: [{ fromEndpoints: [selector(index + size - 1)], toPorts: tcp(8080, http) }, ...fromAll],
      }),
    ];
    return [`${team(index)}/${app(index)}.yaml`, documents];
  });
  const environments = all.slice(0, TEAMS).map((first) =>
    environment(`${team(first)}/product/dev`, {
      services: all.filter((index) => index % TEAMS === first).map(app),
    }),
  );
  const grants = all
    .filter((index) => index % 2 === 0)
    .map((index) =>
      grant({ name: `grant-${index}`, subject: service(index), target: service(index + 1), http }),
    );
  return [writeTree(Object.fromEntries(files)), writeRepository(layOut(...environments, ...grants))];
}

/** Each service may call the whole cluster and be called by it, so every rule overlaps every other. */
function openPlatform(size) {
  const services = Array.from({ length: 10 }, (_, index) => `service${index}`);
  const teams = Array.from({ length: size / services.length }, (_, index) => `team${index}`);
  const files = teams.map((team) => [
    `${team}.yaml`,
    services.flatMap((app) =>
      [
        { ingress: [{ fromEntities: ['cluster'], toPorts: tcp(8080) }] },
        { egress: [{ toEntities: ['cluster'], toPorts: tcp(8080) }] },
      ].map((rules) =>
        policy(`${team}-product-dev`, { endpointSelector: { matchLabels: { app } }, ...rules }),
      ),
    ),
  ]);
  const environments = teams.map((team) => environment(`${team}/product/dev`, { services }));
  return [writeTree(Object.fromEntries(files)), writeRepository(layOut(...environments))];
}

/** Each service calls a host of its own, a range that all share, and its own replicas. */
function outwardPlatform(size) {
  const files = Array.from({ length: size }, (_, index) => {
    const [namespace, own] = [
      `team${index % TEAMS}-product-dev`,
      { matchLabels: { app: `service${index}` } },
    ];
    const peers = [
      { toFQDNs: [{ matchName: `host${index % 400}.example.com` }] },
      { toCIDR: ['192.0.2.0/24'] },
      { toEndpoints: [own] },
    ];
    const halves = [
      { egress: peers.map((peer) => ({ ...peer, toPorts: tcp(443) })) },
      { ingress: [{ fromEndpoints: [own], toPorts: tcp(443) }] },
    ].map((rules) => policy(namespace, { endpointSelector: own, ...rules }));
    return [`${namespace}/${index}.yaml`, index < TEAMS ? [baseline(namespace), ...halves] : halves];
  });
  return [writeTree(Object.fromEntries(files)), writeRepository({})];
}

export async function benchPolicies() {
  const importOf = ([policies, root], ...flags) =>
    seconds(COMMAND, 'import', policies, '--out', root, '--dry-run', ...flags);
  const checkOf = ([policies, root]) => seconds(COMMAND, 'check', root, '--policies', policies);
  const [paired, open, outward] = [platform, openPlatform, outwardPlatform].map((make) =>
    [2000, 200].map(make),
  );
  const jobs = {
    'import of 4,000 policies': paired.map((each) => importOf(each)),
    'import --within-teams --outside of 4,000 policies': outward.map((each) =>
      importOf(each, '--within-teams', '--outside', '--add-to-catalog'),
    ),
    'check --policies of 4,000 policies': paired.map(checkOf),
    'check --policies of 4,000 that allow the whole cluster': open.map(checkOf),
  };
  for (const [name, [large, small]] of Object.entries(jobs)) {
    const took = await interleave({ large, small }, ROUNDS);
    report(`${name} / of 400`, took.large / took.small, {
      unit: 'x',
      limit: 12,
      detail: `${took.large.toFixed(2)} s / ${took.small.toFixed(2)} s`,
    });
  }
}
