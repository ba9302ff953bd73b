import { readCeiling } from '../../api/ceiling.ts';
import { describeFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { count } from '../../base/text.ts';
import { formatPath } from '../../base/value.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { kubectlName, liveDocument, type ListResult } from '../../cluster/object.ts';
import { stopFlag, type LiveCeiling } from '../../cluster/stops.ts';
import { isAccepted, toEntry, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { readParties } from '../../grant/parties/read.ts';
import { toResources } from '../../grant/resources.ts';
import { CLUSTER, diagnosis, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';

export type Resource = ReturnType<typeof toResources>[number];

/** A live grant, and what the function should make of it. Its own status may be out of date. */
export interface JudgedGrant extends LiveGrant {
  /** Absent when the settings are not known. */
  readonly entry?: GrantEntry;
  /** The objects that it should have. Absent when that is not known. */
  readonly resources?: readonly Resource[];
  /** It is refused for want of an entry or environment that the cluster seems to have lost. */
  readonly hasLostParty?: boolean;
}

const FROZEN = 'so no edit, ceiling or expiry reaches its policies';

/** The facts that the function would get from this cluster. */
export function liveFacts(snapshot: ClusterSnapshot, now: number): Facts {
  const { settings = DEFAULT_SETTINGS, ceilings, entries, environments } = snapshot;
  const parsed = ceilings.items.map(({ value }) => readCeiling(value, settings.apiGroup));
  const isKnown = (isUsed: unknown, { isServed }: ListResult) => !isUsed || isServed === true;
  const hasParties = isKnown(settings.catalog, entries) && isKnown(settings.environments, environments);
  const valuesOf = ({ items }: ListResult) => items.map(({ value }) => value);
  return {
    settings,
    now,
    ceilings: parsed.flatMap((each) => (each.ok ? [each.value] : [])),
    ceilingsComplete: ceilings.isServed === true && parsed.every(({ ok }) => ok),
    parties: readParties(settings.catalog ? valuesOf(entries) : [], valuesOf(environments), settings),
    awaited: hasParties ? [] : ROLES,
  };
}

export function judgeGrants(
  { grants, settings }: ClusterSnapshot,
  facts: Facts,
  acceptedInGit?: ReadonlySet<string>,
): JudgedGrant[] {
  return grants.items.map((grant) => {
    const entry = settings && toEntry(liveDocument(grant), facts);
    const hasLostParty = acceptedInGit
      ? acceptedInGit.has(grant.name) &&
        ['EnvironmentNotFound', 'UnknownService'].includes(entry?.state ?? '')
      : facts.parties.hasRecords && entry?.state === 'EnvironmentNotFound';
    if (hasLostParty && !grant.isTerminating) return { ...grant, entry, hasLostParty };
    if (grant.isTerminating || entry?.verdict.outcome === 'refused')
      return { ...grant, entry, resources: [] };
    if (!entry || !isAccepted(entry)) return { ...grant, entry };
    return {
      ...grant,
      entry,
      resources: toResources(entry.grant, facts.settings),
    };
  });
}

/** `asCrossplane` is the flag with which admission lets kubectl mend a grant. */
export function checkGrants(grants: readonly JudgedGrant[], asCrossplane: string): Diagnosis[] {
  const undecided = grants.filter(({ resources, hasLostParty }) => !resources && !hasLostParty).length;
  const message = `the policies of ${count(undecided, 'grant')} are not checked, because the settings, the ceilings or the parties cannot all be read: correct the other findings first`;
  return [
    ...grants.flatMap((grant) => [
      ...checkFrozen(grant, asCrossplane),
      ...checkRefused(grant),
      ...checkDelay(grant),
    ]),
    ...(undecided > 0 ? [diagnosis(CLUSTER, 'NotChecked', message)] : []),
  ];
}

export function checkLostParties(grants: readonly JudgedGrant[]): Diagnosis[] {
  return grants.flatMap(({ entry, hasLostParty, ...grant }) => {
    if (!hasLostParty || !entry?.refusal) return [];
    const { reason, path } = entry.refusal;
    const message =
      'the cluster lacks the catalog entry or environment of this party, so Crossplane withdraws its policies: restore that from git, and sync. If it was removed on purpose, remove the grant from git too';
    return diagnosis(grant, reason, message, { severity: 'error', path: formatPath(path) });
  });
}

function checkFrozen(grant: LiveGrant, asCrossplane: string): Diagnosis[] {
  const frozen = (message: string): Diagnosis[] => [diagnosis(grant, 'Frozen', message)];
  const object = `${kubectlName(grant)} ${asCrossplane}`;
  if (grant.annotations['crossplane.io/paused'] === 'true')
    return frozen(`is paused, ${FROZEN}: run kubectl annotate ${object} crossplane.io/paused-`);
  if (grant.isPinned)
    return frozen(
      `is pinned to a revision of the Composition, so no new setting reaches it: run kubectl patch ${object} --type merge -p '{"spec":{"crossplane":{"compositionUpdatePolicy":"Automatic"}}}'`,
    );
  if (grant.reconcileError === undefined || grant.isTerminating) return [];
  return frozen(
    `Crossplane cannot reconcile it, ${FROZEN}: correct this error. To end its access meanwhile, use servicegrant stop\n${grant.reconcileError}`,
  );
}

function checkDelay({ delay, ...grant }: LiveGrant): Diagnosis[] {
  const fix = 'find who changes them in the audit log. To end its access at once, use servicegrant stop';
  return delay === undefined ? [] : [diagnosis(grant, 'Unresponsive', `${delay}: ${fix}`)];
}

/** A refusal is intended behaviour, so it is only a warning here. */
function checkRefused(grant: JudgedGrant): Diagnosis[] {
  if (!grant.entry?.refusal || grant.isTerminating || grant.hasLostParty) return [];
  const { reason, message, path } = grant.entry.refusal;
  return [diagnosis(grant, reason, message, { severity: 'warning', path: formatPath(path) })];
}

export function checkCeilings(ceilings: readonly LiveCeiling[], apiGroup: string): Diagnosis[] {
  return ceilings.flatMap((ceiling) => {
    const parsed = readCeiling(ceiling.value, apiGroup);
    if (!parsed.ok) {
      const message = `cannot be read, which freezes every grant: correct it with kubectl edit ${kubectlName(ceiling)}, since deleting it would lift what it denies`;
      return [
        diagnosis(ceiling, 'InvalidSpec', [message, ...parsed.findings.map(describeFinding)].join('\n')),
      ];
    }
    const { stop, createdAt = 'some time' } = ceiling;
    if (!stop) return [];
    const message = `has cut off ${stop.level} ${stop.name} since ${createdAt}: when the emergency is over, run servicegrant stop ${stopFlag(stop)} --lift`;
    return [diagnosis(ceiling, 'Stopped', message)];
  });
}
