import { InvalidArgumentError, type Command } from 'commander';
import { faultsOf } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { dependencyLine } from '../../api/grant-text.ts';
import type { Protocol } from '../../api/grant.ts';
import type { Referent } from '../../api/references.ts';
import { routeSchema, type Route } from '../../api/route.ts';
import type { ServiceName } from '../../api/service.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { validate } from '../../base/schema/validate.ts';
import { nearest } from '../../base/text.ts';
import { noteFindings } from '../../cli/access.ts';
import {
  once,
  parseExpiry,
  parseMethod,
  parsePort,
  parseProtocol,
  refuseArgument,
  requireService,
  serviceArgument,
  type Expiry,
} from '../../cli/arguments.ts';
import { createGrantFile } from '../../cli/grant-file.ts';
import { nowOption, parseGrantName, rootOption } from '../../cli/options.ts';
import { draftNotes } from '../../cli/output/draft.ts';
import { messageWithField } from '../../cli/output/findings-text.ts';
import { printableLines } from '../../cli/output/values.ts';
import { openCheckout, requirePlatform } from '../../cli/workspace.ts';
import { Drafts, type Draft } from '../../repo/plan/planner.ts';
import { factsOf } from '../../repo/platform.ts';

/** A route's kind needs no group on the command line. Any other kind with none is in the core group. */
const GATEWAY_KINDS = [
  'HTTPRoute',
  'GRPCRoute',
  'TLSRoute',
  'TCPRoute',
  'UDPRoute',
  'Gateway',
  'ListenerSet',
];

interface NewOptions {
  readonly port?: number[];
  readonly protocol?: Protocol;
  readonly route?: Route[];
  readonly referenceFrom?: Referent[];
  readonly referenceTo?: Referent[];
  readonly expires?: Expiry;
  readonly reason?: string;
  readonly name?: string;
  readonly root: string;
  readonly now: number;
}

export function addNew(program: Command): void {
  program
    .command('new')
    .description("write a valid grant in the target team's directory")
    .addArgument(serviceArgument('subject', 'the caller'))
    .addArgument(serviceArgument('target', 'the callee'))
    .option('--port <port>', "the target pod's port; repeat it, or write 8080,9090", addPorts)
    .option('--protocol <protocol>', 'TCP or UDP (default: TCP)', once(parseProtocol))
    .option(
      '--route <route>',
      "a request to allow, such as 'POST /shipments'; repeat it (default: any traffic)",
      addRoute,
    )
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
    .option(
      '--expires <when>',
      'a duration such as 90d, a date, or a time (default: never)',
      once(parseExpiry),
    )
    .option('--reason <text>', 'why the call is needed, for audits')
    .option(
      '--name <name>',
      "the grant's name (default: <caller>-to-<callee>, with the stage if that is taken)",
      parseGrantName,
    )
    .addOption(rootOption())
    .addOption(nowOption())
    .addHelpText(
      'after',
      "\nExample:\n  servicegrant new alpha/shop/dev/cart bravo/dispatch/dev/intake --port 8080 --route 'POST /quotes' --expires 90d",
    )
    .action(writeGrant);
}

function addPorts(text: string, earlier: number[] = []): number[] {
  return [...new Set([...earlier, ...text.split(',').map(parsePort)])];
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
  const usualGroup = GATEWAY_KINDS.includes(kind) ? 'gateway.networking.k8s.io' : '';
  return [...earlier, { group: group ?? usualGroup, kind, name }];
}

function capabilityOf(options: NewOptions): GrantSpec['capability'] {
  const { port: ports, protocol, route: http, referenceFrom: from, referenceTo: to } = options;
  const refuse = (message: string): never => {
    throw new CommandError(message, EXIT.usage);
  };
  if (!from !== !to) refuse('a reference has two ends: give both --reference-from and --reference-to');
  if (!ports && (protocol ?? http))
    refuse('--route and --protocol need a port: add --port, such as --port 8080');
  if (!ports && !from)
    refuse('say what to allow: --port, such as --port 8080, or --reference-from with --reference-to');
  return { network: ports && { ports, protocol, http }, references: from && to && { from, to } };
}

function writeGrant(caller: ServiceName, callee: ServiceName, options: NewOptions): void {
  const { expires, reason, now } = options;
  const capability = capabilityOf(options);
  const workspace = openCheckout(options.root);
  const { repository, display } = workspace;
  const facts = factsOf(requirePlatform(workspace), now);
  const subject = requireService(caller, facts.parties);
  const target = requireService(callee, facts.parties);
  const spec = { target, subject, capability, expiresAt: expires?.(now), reason };

  const draft = new Drafts(repository.grants, facts).add(spec, options.name);
  requireNoErrors(draft);
  const path = createGrantFile(workspace, draft.file, draft.text);

  noteFindings(workspace, faultsOf(repository.grants), 'was not searched for this name');
  process.stderr.write(
    printableLines([
      `Wrote ${path}, for team ${target.team} to review.`,
      ...draftNotes(draft, repository, facts, display),
    ]),
  );
  if (capability.network) process.stdout.write(`${dependencyLine(target)}\n`);
}

function requireNoErrors({ errors }: Draft): void {
  if (errors.length === 0) return;
  process.stderr.write(printableLines(errors.map((found) => `${found.reason}: ${messageWithField(found)}`)));
  const isMalformed = errors.some(({ reason }) => reason === 'InvalidSpec' || reason === 'Unreadable');
  throw new CommandError(
    'the grant would be refused, so nothing was written',
    isMalformed ? EXIT.usage : EXIT.refused,
  );
}
