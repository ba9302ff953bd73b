import type { LocatedFinding } from '../../api/finding.ts';
import { formatPorts, hasNetwork, type Grant } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService, type Service } from '../../api/service.ts';
import { getOrAdd, groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { messageWithField } from '../../cli/output/findings-text.ts';
import { describeCoverage, describeUnused, gapsIn } from '../../cli/output/traffic.ts';
import { instantOrNull, referenceLines, routeLines } from '../../cli/output/values.ts';
import { inAuditOrder, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { covers, formatSelector } from '../../grant/parties/party.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import type { Network } from '../../network/network.ts';
import { findShadowsAmong } from '../../network/shadowing.ts';
import { needsGrant, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import type { LoggedServiceCall } from '../../network/traffic/calls.ts';
import type { GrantUse, Unused } from '../../network/traffic/usage.ts';
import { isObstacle, reviewGrant } from '../../repo/review/grant.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { reportShadowedGrants } from '../../repo/review/shadowed.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { CallData, Commit, GrantData, ReportData, ServiceData, UseData } from './data.ts';
import type { History } from './history.ts';

interface ReportSources {
  readonly title: string;
  readonly workspace: Workspace;
  readonly network: Network;
  /** Or why there is none. */
  readonly history: History | string;
  readonly flows?: FlowAnalysis;
}

/** Gives each distinct item a number, so that the page holds it once. */
class Interner<Item> {
  readonly items: Item[] = [];
  private readonly indexes = new Map<string, number>();

  constructor(private readonly keyOf: (item: Item) => string) {}

  indexOf(item: Item): number {
    return getOrAdd(this.indexes, this.keyOf(item), () => this.items.push(item) - 1);
  }
}

export function reportContents({ title, workspace, network, history, flows }: ReportSources): ReportData {
  const { entries, facts, strays } = workspace;
  const { parties, now } = facts;
  const services = new Interner<Service>(formatService);
  const commits = new Interner<Commit>(({ id }) => id);
  const known = typeof history === 'string' ? undefined : history;
  if (known?.latest) commits.indexOf(known.latest);
  const uses = new Map<GrantEntry, UseData>(flows?.usage.map((use) => [use.entry, toUse(use)]));
  const clashes = groupBy(
    [
      ...reportShadowedGrants(findShadowsAmong(entries, network)),
      ...checkUniqueNames(entries.map(({ document }) => document)),
    ],
    ({ about }) => about[0],
  );

  const grants = inAuditOrder(entries).map((entry): GrantData => {
    const { name, subject, target, grant, document } = entry;
    const { added, changed } = known?.grants.get(document) ?? {};
    const own = reviewGrant(entry, facts).filter(isObstacle);
    return {
      name,
      from: subject && services.indexOf(subject),
      to: target && services.indexOf(target),
      status: statusOf(entry, now),
      isUnenforced: (isAccepted(entry) && network.isEnforced(entry) === false) || undefined,
      ...termsOf(grant),
      problems: [...own, ...(clashes.get(document) ?? [])].map(toProblem),
      file: `${document.file}:${document.lineOf([])}`,
      added: added && commits.indexOf(added),
      changed: changed && commits.indexOf(changed),
      use: uses.get(entry),
    };
  });
  const traffic = flows && {
    coverage: describeCoverage(flows.coverage),
    gaps: gapsIn(flows.coverage),
    calls: flows.calls.map((call) => toCall(call, services)),
  };
  // Include the services that no grant names, so that the page can say that nothing reaches them.
  for (const party of parties.services()) services.indexOf(party);

  return {
    title,
    now: formatInstant(now - (now % 1000)),
    services: describeServices(services.items, parties),
    grants,
    unread: strays.map((found) => ({ ...toProblem(found), file: `${found.file}:${found.line}` })),
    commits: commits.items,
    whyNoHistory: typeof history === 'string' ? history : undefined,
    flows: traffic,
  };
}

function statusOf(entry: GrantEntry, now: number): GrantData['status'] {
  if (!isAccepted(entry)) return entry.state === 'Expired' ? 'expired' : 'refused';
  return expiresSoon(entry.grant.expiresAt, now) ? 'expiring' : 'active';
}

function termsOf(grant: Grant | undefined) {
  const network = grant && hasNetwork(grant) ? grant : undefined;
  return {
    ports: network && formatPorts(network),
    isWholePort: network !== undefined && !network.routes,
    routes: network?.routes ? routeLines(network) : [],
    references: grant ? referenceLines(grant) : [],
    authentication: grant?.authentication ?? false,
    expires: grant && (instantOrNull(grant.expiresAt) ?? 'never'),
    reason: grant?.reason?.trim(),
  };
}

function toProblem(found: LocatedFinding) {
  // Only these messages make no sense without their field, and a reader of the page has no file open.
  const needsField = found.reason === 'InvalidSpec' || found.reason === 'ReservedField';
  return { reason: found.reason, message: needsField ? messageWithField(found) : found.message };
}

function toUse({ state, calls, unused }: GrantUse): UseData {
  const connections = calls.reduce((sum, call) => sum + call.count, 0);
  const describe = (part: Unused): string =>
    `${part.port}${part.route ? ` ${formatRoute(part.route)}` : ''}: ${describeUnused(part)}`;
  return { state, connections, unused: unused.map(describe) };
}

function toCall(call: LoggedServiceCall, services: Interner<Service>): CallData {
  return {
    from: services.indexOf(call.subject),
    to: services.indexOf(call.target),
    what: `${call.port}/${call.protocol}${call.request ? ` ${call.request.method} ${call.request.path}` : ''}`,
    seen: call.seen,
    connections: call.count,
    grant: call.grants[0]?.name,
    needsGrant: call.grants.length === 0 && needsGrant(call, false),
  };
}

function describeServices(services: readonly Service[], parties: Parties): ServiceData[] {
  const placed = services.map((service, index) => ({ service, index, party: parties.locate(service) }));
  const byNamespace = groupBy(placed, ({ party }) => party?.namespace);
  return placed.map(({ service, index, party }) => ({
    id: formatService(service),
    team: service.team,
    product: service.product,
    stage: service.stage,
    name: service.service,
    namespace: party?.namespace,
    pods:
      party &&
      (formatSelector(party) || 'every pod') + (party.isRemote ? ` in cluster ${party.cluster}` : ''),
    within: party
      ? (byNamespace.get(party.namespace) ?? [])
          .filter((other) => other.index !== index && other.party && covers(other.party, party))
          .map((other) => other.index)
      : [],
  }));
}
