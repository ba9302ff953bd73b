import { InvalidArgumentError, type Command } from 'commander';
import { faultsOf } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { dependencyLine } from '../../api/grant-text.ts';
import type { Protocol } from '../../api/grant.ts';
import type { Referent } from '../../api/references.ts';
import { routeSchema, type Route } from '../../api/route.ts';
import type { ServiceName } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { refusalError, usageError, type CommandError } from '../../base/exit.ts';
import { validate } from '../../base/schema/validate.ts';
import { nearest } from '../../base/text.ts';
import {
  parseMethod,
  parsePort,
  refuseArgument,
  requireService,
  serviceArgument,
} from '../../cli/arguments.ts';
import { noteFindings } from '../../cli/notes.ts';
import {
  addCommand,
  expiresOption,
  nameOption,
  protocolOption,
  type SharedOptions,
} from '../../cli/options.ts';
import { adviseOnDependency, cautionsOn, isOverridable } from '../../cli/output/draft.ts';
import { messageWithField } from '../../cli/output/findings-text.ts';
import { openNetwork, toNetwork } from '../../cli/sources.ts';
import { print, printLinesAside } from '../../cli/terminal.ts';
import { openWorkspace, writeFiles } from '../../cli/workspace.ts';
import { GATEWAY_GROUP, ROUTE_KINDS } from '../../network/workloads/routes.ts';
import { nameTeam } from '../../repo/files/code-owners.ts';
import { shortNameFor } from '../../repo/plan/names.ts';
import { isObjection } from '../../repo/plan/objections.ts';
import { plan, type Draft } from '../../repo/plan/planner.ts';

/** These need no group on the command line. Any other kind with none is in the core group. */
const GATEWAY_KINDS = [...ROUTE_KINDS, 'Gateway', 'ListenerSet'];

interface NewOptions extends SharedOptions {
  readonly port?: number[];
  readonly protocol?: Protocol;
  readonly route?: Route[];
  readonly betweenReplicas?: boolean;
  readonly referenceFrom?: Referent[];
  readonly referenceTo?: Referent[];
  readonly reason?: string;
}

export function addNew(program: Command): void {
  addCommand(program, 'new', {
    summary: "write a valid grant in the target team's directory",
    examples: [
      "servicegrant new alpha/shop/dev/cart bravo/dispatch/dev/intake --port 8080 --route 'POST /quotes' --expires 90d",
    ],
    shared: ['policies', 'workloads', 'root', 'now'],
  })
    .addArgument(serviceArgument('subject', 'the caller'))
    .addArgument(serviceArgument('target', 'the callee'))
    .option('--port <port>', "the target pod's port; repeat it, or write 8080,9090", addPorts)
    .addOption(protocolOption('TCP'))
    .option(
      '--route <route>',
      "a request to allow, such as 'POST /shipments'; repeat it (default: any traffic)",
      addRoute,
    )
    .option('--between-replicas', "let one service's pods call each other: name it as both caller and callee")
    .option(
      '--reference-from <kind>',
      "a kind in the caller's namespace that may refer, such as HTTPRoute or Kind.group; repeat it",
      addReferent,
    )
    .option(
      '--reference-to <object>',
      "what it may refer to in the callee's, such as Service/intake or Kind.group/name; repeat it",
      addReferent,
    )
    .addOption(expiresOption())
    .option('--reason <text>', 'why the call is needed, for audits')
    .addOption(nameOption('<caller>-to-<callee>, with the stage if that is taken'))
    .action(writeGrant);
}

function addPorts(text: string, earlier: number[] = []): number[] {
  return unique([...earlier, ...text.split(',').map(parsePort)]);
}

function addRoute(text: string, earlier: Route[] = []): Route[] {
  const [, method = '', path] =
    /^\s*(\S+)\s+(\S.*?)\s*$/.exec(text) ??
    refuseArgument("a method and a path in quotes, such as 'POST /shipments'");
  const parsed = validate(routeSchema, { method: parseMethod(method), path });
  if (parsed.ok) return [...earlier, parsed.value];
  throw new InvalidArgumentError(parsed.findings.map(({ message }) => message).join('; '));
}

function addReferent(text: string, earlier: Referent[] = []): Referent[] {
  const [, kind = '', group, name] =
    /^([A-Z][^./]*)(?:\.([^/]+))?(?:\/(.+))?$/.exec(text) ??
    refuseArgument('Kind, Kind.group or Kind/name, with the capital, such as HTTPRoute or Service/intake');
  const meant = group === undefined ? nearest(kind, [...GATEWAY_KINDS, 'Service', 'Secret']) : undefined;
  if (meant !== undefined && meant !== kind)
    refuseArgument(`${meant}, or ${kind}.<group> for a kind of that name`);
  const usualGroup = GATEWAY_KINDS.includes(kind) ? GATEWAY_GROUP : '';
  return [...earlier, { group: group ?? usualGroup, kind, ...(name !== undefined && { name }) }];
}

function capabilityOf(options: NewOptions): GrantSpec['capability'] {
  const {
    port: ports,
    protocol,
    route: http,
    betweenReplicas,
    referenceFrom: from,
    referenceTo: to,
  } = options;
  if (!from !== !to)
    throw usageError('a reference has two ends: give both --reference-from and --reference-to');
  if (!ports && (protocol ?? http ?? betweenReplicas))
    throw usageError(
      '--route, --protocol and --between-replicas need a port: add --port, such as --port 8080',
    );
  if (!ports && !from)
    throw usageError(
      'say what to allow: --port, such as --port 8080, or --reference-from with --reference-to',
    );
  return {
    network: ports && { ports, protocol, http, betweenReplicas },
    references: from && to && { from, to },
  };
}

async function writeGrant(caller: ServiceName, callee: ServiceName, options: NewOptions): Promise<void> {
  const { expires, reason, name, now } = options;
  const capability = capabilityOf(options);
  const workspace = openWorkspace(options.root, now);
  const { parties } = workspace.facts;
  const [subject, target] = [requireService(caller, parties), requireService(callee, parties)];
  const spec = { target, subject, capability, expiresAt: expires?.(now), reason };
  const need = { spec, name, preferredName: shortNameFor(spec, parties), repeats: () => true };

  const network = toNetwork(await openNetwork(workspace, options));
  const { drafts, writes, refused } = plan(workspace, [need], network);
  const [draft] = drafts;
  if (!draft) throw refuseDrafts(refused);
  const [path = ''] = writeFiles(workspace, writes);
  noteFindings(workspace, faultsOf(workspace.repository.grants), 'was not searched for this name');
  const notes = [...cautionsOn(draft, workspace), ...adviseOnDependency(draft, workspace.facts)];
  printLinesAside([
    `Wrote ${path}, for ${nameTeam(target.team, workspace.repository.codeOwners)} to review.`,
    ...notes,
  ]);
  if (capability.network) print(`${dependencyLine(target)}\n`);
}

function refuseDrafts(drafts: readonly Draft[]): CommandError {
  const lines = drafts.flatMap((draft) =>
    draft.refusals.map((refusal) => {
      const how = refusal.reason === 'Isolates' ? 'name it to write it anyway' : 'give a second one a name';
      const override = isOverridable(draft) ? `, or ${how}, as in --name ${draft.entry.name}` : '';
      return `${refusal.reason}: ${isObjection(refusal) ? refusal.message + override : messageWithField(refusal)}`;
    }),
  );
  printLinesAside(lines);
  const isMalformed = drafts.some(({ obstacles }) =>
    obstacles.some(({ reason }) => reason === 'InvalidSpec'),
  );
  return (isMalformed ? usageError : refusalError)('the grant would be refused, so nothing was written');
}
