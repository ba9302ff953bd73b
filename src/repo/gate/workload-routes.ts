import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { formatReferent } from '../../api/references.ts';
import { isName, type Service } from '../../api/service.ts';
import { SETTINGS_FILE } from '../../api/settings.ts';
import { groupBy } from '../../base/collections.ts';
import { documentsOf, type SourceFile } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { textAt, valueAt } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { hasHalf } from '../../grant/parties/party.ts';
import { comparePods, formatObject } from '../../network/workloads/compare.ts';
import { sendsTo } from '../../network/workloads/ports.ts';
import type { Workloads } from '../../network/workloads/read.ts';
import {
  consentsTo,
  GATEWAY_API,
  GATEWAY_GROUP,
  isHandWrittenReferenceGrant,
  type Backend,
} from '../../network/workloads/routes.ts';
import { toName } from '../../network/workloads/stable-selector.ts';
import { lastingRefusals, Planner } from '../plan/planner.ts';
import type { Workspace } from '../workspace.ts';
import type { Proposal } from './gate.ts';

/** The backends that neither a grant nor a hand-written ReferenceGrant among `files` consents to. */
export function findUngrantedBackends(
  backends: readonly Backend[],
  files: readonly SourceFile[],
  given: Workloads,
  proposal: Proposal,
): LocatedFinding[] {
  const { facts, base } = proposal;
  if (backends.length === 0) return [];
  const handWritten = groupBy(documentsOf(files).filter(isHandWrittenReferenceGrant), ({ value }) =>
    textAt(value, 'metadata', 'namespace'),
  );
  const grantsFor = indexByBackend(proposal);
  const lacking = backends.filter(
    (backend) =>
      !handWritten.get(backend.namespace)?.some(({ value }) => consentsTo(valueAt(value, 'spec'), backend)) &&
      // An undecided grant waits on a platform fault, which is reported where it is.
      grantsFor(backend).every(({ verdict }) => verdict.outcome === 'refused'),
  );
  if (lacking.length === 0) return [];

  const baseGrantsFor = base && indexByBackend(base);
  // A suggestion is judged as it would be once references are on.
  const settings = { ...facts.settings, references: { apiVersion: GATEWAY_API } };
  const planner = new Planner({ ...proposal, facts: { ...facts, settings } });
  const needs = groupBy(lacking, (each) =>
    [each.route.namespace, each.route.kind, each.namespace, formatReferent(each)].join(),
  );
  return [...needs.values()].flatMap((sameNeed) => {
    const [first] = sameNeed;
    const advice = adviceFor(first, grantsFor(first)[0], given, facts, planner);
    const revoked = baseGrantsFor?.(first).find(
      ({ verdict }) =>
        verdict.outcome !== 'refused' || verdict.findings.every(({ reason }) => reason === 'Expired'),
    );
    // A route that names one backend in many rules gets one finding.
    return [...groupBy(sameNeed, ({ route }) => route).values()].map(([{ route, path, ...backend }]) => {
      const what = printable(`${formatReferent(backend)} in ${backend.namespace}`);
      const message = `${formatObject(route)} may not refer to ${what}: ${advice}`;
      const finding = findingIn(route.document, { reason: 'NotGranted', path, message });
      // A revocation always merges, even where piped routes all count as the change's.
      return revoked ? { ...finding, about: [revoked.document] } : finding;
    });
  });
}

/** The grants, accepted or not, whose references cover a backend. */
function indexByBackend({ entries, facts: { parties, settings } }: Workspace) {
  const isGatewayApi = settings.references?.apiVersion === GATEWAY_API;
  const byTarget = groupBy(isGatewayApi ? entries : [], ({ verdict: { grant } }) =>
    grant?.references ? parties.namespaceOf(grant.target) : undefined,
  );
  return (backend: Backend): GrantEntry[] =>
    byTarget.get(backend.namespace)?.filter(({ verdict: { grant } }) => {
      const namespace = grant && parties.namespaceOf(grant.subject);
      const from = grant?.references?.from.map((kind) => ({ ...kind, namespace }));
      return consentsTo({ from, to: grant?.references?.to }, backend);
    }) ?? [];
}

function adviceFor(
  backend: Backend,
  refused: GrantEntry | undefined,
  given: Workloads,
  facts: Facts,
  planner: Planner,
): string {
  if (refused)
    return `${printable(refused.document.file)} is refused (${refused.state}), so ask ${planner.nameTeam(refused.target?.team ?? '')} to correct or renew it`;
  const { parties, settings } = facts;
  const { route, namespace, group, kind, name } = backend;
  const target = serviceBehind(backend, given, parties) ?? serviceIn(namespace, name, parties);
  const subject = serviceIn(route.namespace, route.name, parties);
  if (!target || !subject) {
    const unknown = printable(target ? route.namespace : namespace);
    const owner = target ? planner.nameTeam(target.team) : 'its owner';
    return `no grant can name ${unknown} yet, so add it with servicegrant catalog, or ask ${owner} for a hand-written ReferenceGrant`;
  }
  if (settings.references && settings.references.apiVersion !== GATEWAY_API)
    return `grants here give another kind of ReferenceGrant, so ask ${planner.nameTeam(target.team)} for a hand-written one`;

  const references = { from: [{ group: GATEWAY_GROUP, kind: route.kind }], to: [{ group, kind, name }] };
  const draft = planner.suggest({ subject, target, references });
  const [refusal] = lastingRefusals(draft);
  if (refusal) return `no grant can allow that (${refusal.reason}): ${refusal.message}`;
  planner.reserve(draft);
  const first = settings.references
    ? ''
    : `ask the platform team to write references: {} in ${SETTINGS_FILE}, and then `;
  return `${first}ask ${planner.nameTeam(target.team)} to create ${draft.entry.document.file}, like this:\n${planner.textOf(draft).trimEnd()}`;
}

/** The service on record whose pods the backend sends to. */
function serviceBehind({ namespace, kind, name }: Backend, given: Workloads, parties: Parties) {
  const isHere = (each: { namespace: string }): boolean => each.namespace === namespace;
  const service = given.services.find((each) => isHere(each) && each.kind === kind && each.name === name);
  if (!service) return undefined;
  const workloads = given.workloads.filter(isHere);
  return parties
    .servicesIn(namespace)
    .find((party) => sendsTo(service, party, comparePods(party, workloads).selected));
}

/** A reference is between namespaces, so any service there will do where none has the name. */
function serviceIn(namespace: string, name: string, parties: Parties): Service | undefined {
  const service = toName(name) ?? 'service';
  if (!parties.hasRecords) {
    const [reading, ...others] = parties.named({ namespace, service });
    return others.length === 0 ? reading : undefined;
  }
  const listed = parties.servicesIn(namespace).filter((party) => isName(party.service) && hasHalf(party));
  return (
    listed.find((party) => party.service === service) ?? listed[0] ?? parties.named({ namespace, service })[0]
  );
}
