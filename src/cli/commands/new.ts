import { basename, dirname } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { faultsOf, type LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { dependencyLine, grantText } from '../../api/grant-text.ts';
import type { Protocol } from '../../api/grant.ts';
import { routeSchema, type Route } from '../../api/route.ts';
import type { Service, ServiceName } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { reviewDraft } from '../../authoring/draft.ts';
import { parseFile } from '../../document/parse.ts';
import { documentsOf } from '../../document/source.ts';
import { printable } from '../../document/text.ts';
import { textAt } from '../../document/value.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { isKustomizationName } from '../../gitops/walk.ts';
import { environmentFile, grantFile, shorten, suggestGrantName } from '../../parties/naming.ts';
import { factsOf } from '../../repository/platform.ts';
import { DNS_SUBDOMAIN, MAX_NAME_LENGTH } from '../../schema/metadata.ts';
import { validate } from '../../schema/validate.ts';
import { messageWithField } from '../../views/findings-text.ts';
import { noteFindings } from '../access.ts';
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
} from '../arguments.ts';
import { createGrantFile } from '../grant-file.ts';
import { nowOption, rootOption } from '../options.ts';
import { openWorkspace, requirePlatform, type Workspace } from '../workspace.ts';

interface NewOptions {
  readonly port: number[];
  readonly protocol?: Protocol;
  readonly route?: Route[];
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
    .requiredOption('--port <port>', "the target pod's port; repeat it, or write 8080,9090", addPorts)
    .option('--protocol <protocol>', 'TCP or UDP (default: TCP)', once(parseProtocol))
    .option(
      '--route <route>',
      "a request to allow, such as 'POST /shipments'; repeat it (default: any traffic)",
      addRoute,
    )
    .option(
      '--expires <when>',
      'a duration such as 90d, a date, or a time (default: never)',
      once(parseExpiry),
    )
    .option('--reason <text>', 'why the call is needed, for audits')
    .option('--name <name>', "the grant's name (default: <caller>-to-<callee>)", parseName)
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

function parseName(text: string): string {
  if (text.length <= MAX_NAME_LENGTH && DNS_SUBDOMAIN.test(text)) return text;
  return refuseArgument(
    `up to ${MAX_NAME_LENGTH} lower-case letters, digits and hyphens, such as orders-to-intake`,
  );
}

function specOf(subject: Service, target: Service, options: NewOptions): GrantSpec {
  const { port: ports, protocol, route: http, expires, reason, now } = options;
  return {
    target,
    subject,
    capability: { network: { ports, protocol, http } },
    expiresAt: expires?.(now),
    reason,
  };
}

function writeGrant(caller: ServiceName, callee: ServiceName, options: NewOptions): void {
  const workspace = openWorkspace(options.root);
  const facts = factsOf(requirePlatform(workspace), options.now);
  const subject = requireService(caller, facts.parties);
  const target = requireService(callee, facts.parties);
  const { grants } = workspace.repository;
  const name = options.name ?? suggestGrantName(subject, target);
  const file = grantFile(target.team, name);
  const text = grantText(facts.settings.apiGroup, name, specOf(subject, target, options));

  const findings = reviewDraft(parseFile(file, Buffer.from(text)), grants, facts);
  requireNoErrors(findings);
  requireFreeName(workspace, name, shorten(`${name}-${subject.stage}`));
  const path = createGrantFile(workspace, file, text);

  noteFindings(workspace, faultsOf(grants), 'was not searched for this name');
  const warnings = findings.filter(({ reason }) => reason !== 'DependencyNotDeclared');
  tell([
    `Wrote ${path}, for team ${target.team} to review.`,
    ...warnings.map((found) => `warning ${found.reason}: ${messageWithField(found)}`),
    ...adviseOnKustomization(workspace, file),
    ...adviseOnDependency(subject, facts.settings, warnings.length < findings.length),
  ]);
  process.stdout.write(`${dependencyLine(target)}\n`);
}

function adviseOnKustomization({ repository, display }: Workspace, file: string): string[] {
  return repository.grants
    .filter(({ path }) => isKustomizationName(basename(path)) && file.startsWith(`${dirname(path)}/`))
    .map(({ path }) => `It is applied only if the resources of ${display(path)} lead to it.`);
}

function adviseOnDependency(subject: Service, { environments }: Settings, isMissing: boolean): string[] {
  const verb = environments && !isMissing ? 'already has' : 'adds';
  const advice = `Team ${subject.team} ${verb} this under spec.dependencies in ${environmentFile(subject)}:`;
  return environments?.requireDependency && isMissing
    ? ['It opens nothing, and fails the gate, until the dependency is declared.', advice]
    : [advice];
}

function tell(lines: readonly string[]): void {
  process.stderr.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

function requireNoErrors(findings: readonly LocatedFinding[]): void {
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return;
  tell(errors.map((found) => `${found.reason}: ${messageWithField(found)}`));
  const isMalformed = errors.some(({ reason }) => reason === 'InvalidSpec' || reason === 'Unreadable');
  throw new CommandError(
    'the grant would be refused, so nothing was written',
    isMalformed ? EXIT.usage : EXIT.refused,
  );
}

function requireFreeName({ repository, display }: Workspace, name: string, example: string): void {
  const namesake = documentsOf(repository.grants).find(
    ({ value }) => textAt(value, 'metadata', 'name') === name,
  );
  if (!namesake) return;
  const message = `the name ${name} is taken by ${display(namesake.file)}: edit that grant, or choose another name, as in --name ${example}`;
  throw new CommandError(message, EXIT.refused);
}
