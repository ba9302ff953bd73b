import type { LocatedFinding } from '../../api/finding.ts';
import { formatPorts, hasNetwork, type Grant } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService, type Service } from '../../api/service.ts';
import { getOrAdd, groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { count } from '../../base/text.ts';
import { formatRemarks, messageWithField } from '../../cli/output/findings-text.ts';
import {
  caveatsOn,
  describeUnmatched,
  notesOn,
  outsideCallLines,
  standingOf,
} from '../../cli/output/flow-summary.ts';
import {
  describeCoverage,
  describeHosts,
  describeRequest,
  describeUnused,
  groupAlike,
} from '../../cli/output/traffic.ts';
import { describeApproval, instantOrNull, referenceLines, routeLines } from '../../cli/output/values.ts';
import { inAuditOrder, isAccepted, type GrantEntry } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { formatSelector, isOutside } from '../../grant/parties/party.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import { isEnforced } from '../../network/enforcement.ts';
import type { Network } from '../../network/network.ts';
import { PodsIndex } from '../../network/pods-index.ts';
import { includesPods, podsOfParty } from '../../network/pods.ts';
import { type FlowAnalysis } from '../../network/traffic/analysis.ts';
import { isOverruled } from '../../network/traffic/calls.ts';
import type { Unmatched } from '../../network/traffic/unmatched.ts';
import type { GrantUse, Unused } from '../../network/traffic/usage.ts';
import type { checkProposal } from '../../repo/gate/gate.ts';
import { findAcceptance } from '../../repo/review/accepted-warnings.ts';
import type { Display, Workspace } from '../../repo/workspace.ts';
import type { Commit, FlowsData, GrantData, Problem, ReportData, ServiceData, UseData } from './data.ts';
import type { GitRecord } from './git-record.ts';
import { describeNetwork } from './network.ts';

type Flows = FlowAnalysis & { readonly unmatched: readonly Unmatched[] };

interface ReportSources {
  readonly workspace: Workspace;
  readonly network: Network;
  readonly gate: ReturnType<typeof checkProposal>;
  /** Or why there is none. */
  readonly history: GitRecord | string;
  readonly flows?: Flows;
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

export function reportContents(
  title: string,
  { workspace, network, gate, history, flows }: ReportSources,
): ReportData {
  const { entries, facts, strays, display } = workspace;
  const { parties, now } = facts;
  const services = new Interner<Service>(formatService);
  const commits = new Interner<Commit>(({ id }) => id);
  const known = typeof history === 'string' ? undefined : history;
  const uses = new Map<GrantEntry, UseData>(flows?.usage.map((use) => [use.entry, toUse(use)]));
  const problemsOf = groupBy(
    gate.findings.keys(),
    (index) => gate.findings[index]?.grant ?? gate.findings[index]?.about[0],
  );

  const grants = inAuditOrder(entries).map((entry): GrantData => {
    const { name, subject, target, grant, document } = entry;
    const { changes = [], uncommitted } = known?.history.of(name, document.value) ?? {};
    const approvals = grant ? findApprovals(grant).map(describeApproval) : [];
    return {
      name,
      from: subject && services.indexOf(subject),
      to: target && services.indexOf(target),
      status: statusOf(entry, now),
      isEnforced: isAccepted(entry) ? (isEnforced(network, entry.grant) ?? null) : undefined,
      ...termsOf(grant),
      approvals: approvals.length > 0 ? approvals : undefined,
      problems: problemsOf.get(document) ?? [],
      file: `${display(document.file)}:${document.lineOf([])}`,
      changes: changes.map(({ kind, fields, landed, merged, written }) => ({
        kind,
        fields,
        merged: merged.map((commit) => commits.indexOf(commit)),
        landed: commits.indexOf(landed),
        written: written.map(({ commit, fields }) => ({ commit: commits.indexOf(commit), fields })),
      })),
      uncommitted: uncommitted?.length ? uncommitted : undefined,
      use: uses.get(entry),
    };
  });
  const traffic = flows && describeFlows(flows, services);
  // Include the services that no grant names, so that the page can say that nothing reaches them.
  for (const party of parties.services()) services.indexOf(party);

  return {
    title,
    now: formatInstant(now),
    services: describeServices(services.items, parties, network),
    grants,
    problems: gate.findings.map((each) => toProblem(each, display)),
    notices: [
      ...formatRemarks(gate.remarks),
      ...gate.notes,
      ...(gate.accepted.length > 0
        ? [`Left out ${count(gate.accepted.length, 'warning')} that the settings accept.`]
        : []),
    ],
    unread: strays.length,
    network: {
      ...describeNetwork(workspace, network),
      accepted: gate.accepted
        .filter(({ reason }) => reason === 'Ungoverned')
        .map((each) => ({
          ...toProblem(each, display),
          because: findAcceptance(each, facts.settings)?.because,
        })),
    },
    commits: commits.items,
    head: known?.head,
    uncommitted: known?.uncommitted ?? [],
    submodules: known?.submodules ?? [],
    isShallow: known?.isShallow ?? false,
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
    ports: network && formatPorts(network).replaceAll(',', ', '),
    isWholePort: network !== undefined && !network.routes,
    routes: network?.routes ? routeLines(network) : [],
    references: grant ? referenceLines(grant) : [],
    authentication: grant?.authentication ?? false,
    expires: grant && (instantOrNull(grant.expiresAt) ?? 'never'),
    reason: grant?.reason?.trim(),
  };
}

function toProblem(found: LocatedFinding, display: Display): Problem {
  const { reason, severity, file, line } = found;
  // Only these messages make no sense without their field, and a reader of the page has no file open.
  const needsField = reason === 'InvalidSpec' || reason === 'ReservedField';
  return {
    reason,
    severity,
    file: `${display(file)}:${line}`,
    message: needsField ? messageWithField(found) : found.message,
  };
}

function toUse({ state, calls, unused }: GrantUse): UseData {
  const connections = calls.reduce((sum, call) => sum + call.count, 0);
  const describe = (part: Unused): string =>
    `${part.port}${part.route ? ` ${formatRoute(part.route)}` : ''}: ${part.gap ? describeUnused(part) : 'Not seen'}`;
  return {
    state: state === 'Seen' && unused.length > 0 ? 'PartlySeen' : state,
    connections,
    unused: unused.map(describe),
  };
}

function describeFlows(flows: Flows, services: Interner<Service>): FlowsData {
  return {
    coverage: describeCoverage(flows.coverage),
    notices: [...caveatsOn(flows, flows.unmatched, false), ...notesOn(flows)],
    calls: groupAlike(flows.calls).map((alike) => {
      const [call] = alike;
      return {
        from: services.indexOf(call.subject),
        to: services.indexOf(call.target),
        what: `${call.port}/${call.protocol} ${describeRequest(call)}`.trimEnd(),
        hosts: describeHosts(call),
        seen: call.seen,
        caveat: alike.some(({ isAudited }) => isAudited)
          ? 'Audit mode: it would have been dropped'
          : isOverruled(call)
            ? 'The other policies stop it'
            : undefined,
        connections: alike.reduce((sum, each) => sum + each.count, 0),
        alike: alike.slice(1).map(describeRequest),
        grant: call.grants[0]?.name,
        standing: standingOf(call, false),
      };
    }),
    outside: outsideCallLines(flows),
    unmatched: flows.unmatched.map(describeUnmatched),
  };
}

function describeServices(
  services: readonly Service[],
  parties: Parties,
  { inventory }: Network,
): ServiceData[] {
  const placed = services.map((service, index) => {
    const party = parties.locate(service);
    return { service, index, party, pods: podsOfParty(parties.place(service)) };
  });
  const inside = placed.filter(({ party }) => party && !isOutside(party));
  const byPods = new PodsIndex(({ pods }) => pods, inside);
  const world = placed.filter(({ party }) => party?.entity === 'world');
  return placed.map(({ service, index, party, pods }) => {
    const isAway = party !== undefined && isOutside(party);
    const shares = (isAway ? world : byPods.near(pods).flat()).filter(
      (other) => party && other.index !== index && inventory.overlaps(other.pods, pods),
    );
    return {
      id: formatService(service),
      team: service.team,
      product: service.product,
      stage: service.stage,
      name: service.service,
      namespace: isAway ? undefined : party?.namespace,
      isOutside: isAway || undefined,
      pods:
        party &&
        (formatSelector(party) || 'every pod') + (party.isRemote ? ` in cluster ${party.cluster}` : ''),
      shares: shares.map((other) => other.index),
      holds: shares.filter((other) => includesPods(pods, other.pods)).map((other) => other.index),
    };
  });
}
