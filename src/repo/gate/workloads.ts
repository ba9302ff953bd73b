import { asWarning, findingIn, type Finding } from '../../api/finding.ts';
import { hasNetwork, NETWORK_PATH, ROLES } from '../../api/grant.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { count, listFew } from '../../base/text.ts';
import type { FieldPath } from '../../base/value.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { hasHalf, selectorKey, type Party } from '../../grant/parties/party.ts';
import { fileOf, type Owner } from '../../grant/parties/records.ts';
import { comparePods, explainNoPods } from '../../network/workloads/compare.ts';
import { findGaps, noteOperators, unreadAmong } from '../../network/workloads/gaps.ts';
import {
  explainAmbientPort,
  explainWrongPort,
  isAmbientPort,
  sendsTo,
} from '../../network/workloads/ports.ts';
import type { NamespacedObject, Workloads } from '../../network/workloads/read.ts';
import { foreignBackendsOf } from '../../network/workloads/routes.ts';
import type { Proposal } from './gate.ts';
import { findUngrantedBackends } from './workload-routes.ts';

const PORTS_PATH = [...NETWORK_PATH, 'ports'];

/** Compares the grants with the real pods and ports, and routes with their grants. `notes` say what was skipped. */
export function checkWorkloads(files: readonly SourceFile[], given: Workloads, proposal: Proposal) {
  if (files.length === 0) return { findings: [], notes: [] };

  const backends = documentsOf(files).flatMap(foreignBackendsOf);
  const unplacedRoutes = new Set(backends.flatMap(({ route }) => (route.namespace ? [] : route.document)));
  const { findings, unjudged } = checkGrants(given, unreadAmong(files), proposal);
  const placedBackends = backends.filter(({ route }) => !unplacedRoutes.has(route.document));
  return {
    findings: [
      ...findGaps(files, [...given.unplaced, ...unplacedRoutes]).map(asWarning),
      ...findings,
      ...findUngrantedBackends(placedBackends, files, given, proposal),
    ],
    notes: [
      ...(unjudged.length > 0 ? [describeUnjudged(unjudged)] : []),
      ...(findings.some(({ reason }) => reason === 'NoSuchPods') ? noteOperators(files) : []),
    ],
  };
}

function checkGrants(given: Workloads, unread: readonly SourceFile[], { entries, platform }: Proposal) {
  const workloadsIn = groupBy(given.workloads, ({ namespace }) => namespace);
  const servicesIn = groupBy(given.services, ({ namespace }) => namespace);
  const unjudged = new Set<string>();
  const inspect = (party: Party) => {
    const workloads = workloadsIn.get(party.namespace) ?? [];
    if (workloads.length === 0 && hasHalf(party)) unjudged.add(party.namespace);
    const { selected, nearest } = comparePods(party, workloads);
    const mayBeUnread = (): boolean =>
      unread.some(
        ({ text }) => text === '' || Object.values(party.podLabels).every((value) => text.includes(value)),
      );
    const isMissing = workloads.length > 0 && selected.length === 0 && !mayBeUnread();
    return {
      selected,
      nearest: nearest?.pods,
      noPods: isMissing ? explainNoPods(party, workloads) : undefined,
      services: servicesIn.get(party.namespace)?.filter((service) => sendsTo(service, party, selected)) ?? [],
    };
  };
  // Many grants share a party.
  const seen = new Map<string, ReturnType<typeof inspect>>();
  const podsOf = (party: Party) => getOrAdd(seen, selectorKey(party), () => inspect(party));

  const findings = entries.filter(isAccepted).flatMap(({ document, grant }) => {
    if (!hasNetwork(grant)) return [];
    const locate = (finding: Finding, party: Party, evidence: readonly NamespacedObject[]) => ({
      ...findingIn(document, finding),
      about: [document, ...recordsOf(party, platform.parties), ...evidence.map((each) => each.document)],
    });
    const onPods = ROLES.flatMap((role) => {
      const { noPods, nearest } = podsOf(grant[role]);
      if (noPods === undefined) return [];
      const message = `${noPods}: correct the service, or ${howToSelect(grant[role], platform.parties)}`;
      const finding = { reason: 'NoSuchPods', path: ['spec', role, 'service'], message } as const;
      return locate(finding, grant[role], nearest ? [nearest] : []);
    });
    const { selected, services } = podsOf(grant.target);
    const wrongPort = (path: FieldPath, message: string, evidence: readonly NamespacedObject[]) =>
      locate({ reason: 'WrongPort', path, message }, grant.target, evidence);
    const onPorts = unique(grant.ports).flatMap((port) => {
      if (isAmbientPort(port, selected, given.namespaces)) return [];
      const wrong = explainWrongPort(port, grant.protocol, selected, services, grant.ports);
      const path = [...PORTS_PATH, grant.ports.indexOf(port)];
      return wrong ? wrongPort(path, wrong.message, wrong.evidence) : [];
    });
    const ends = ROLES.map((role) => podsOf(grant[role]).selected);
    const message = explainAmbientPort(grant, ends, given.namespaces);
    const onMesh = message === undefined ? [] : [wrongPort(PORTS_PATH, message, ends.flat())];
    return [...onPods, ...onPorts, ...onMesh];
  });
  return { findings, unjudged: [...unjudged].sort() };
}

function recordsOf(party: Party, parties: Parties): SourceDocument[] {
  return parties.entriesOf(party).flatMap((entry: Owner) => entry.document ?? []);
}

function howToSelect(party: Party, parties: Parties): string {
  const [entry] = parties.entriesOf(party);
  return entry
    ? `give it the pods' labels as podLabels in ${fileOf(entry)}`
    : "ask the platform team to give it the pods' labels in a catalog entry (see servicegrant catalog --help)";
}

function describeUnjudged(namespaces: readonly string[]): string {
  return `no workloads were given for ${count(namespaces.length, 'namespace')}, so the pods there are not checked: ${listFew(namespaces)}`;
}
