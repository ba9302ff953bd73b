import { environment, grant, layOut } from '../test/support/documents.js';
import { writeRepository, writeTree } from '../test/support/files.js';
import { COMMAND } from '../test/support/paths.js';
import { pods, policy, tcp } from '../test/migration/policies.js';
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

export async function benchPolicies() {
  const commandsOn = ([policies, root]) => ({
    import: seconds(COMMAND, 'import', policies, '--out', root, '--dry-run'),
    'check --policies': seconds(COMMAND, 'check', root, '--policies', policies),
  });
  const [large, small] = [2000, 200].map((size) => commandsOn(platform(size)));
  for (const name of Object.keys(large)) {
    const took = await interleave({ large: large[name], small: small[name] }, ROUNDS);
    report(`${name} of 4,000 policies / of 400`, took.large / took.small, {
      unit: 'x',
      limit: 12,
      detail: `${took.large.toFixed(2)} s / ${took.small.toFixed(2)} s`,
    });
  }
}
