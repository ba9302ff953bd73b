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
import { toResources, type ComposedObject } from '../../grant/resources.ts';
import { CLUSTER, diagnosis, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** A live grant, and what the function should make of it. Its own status may be out of date. */
export interface JudgedGrant extends LiveGrant {
  /** Absent when the settings are not known. */
  readonly entry?: GrantEntry;
  /** The objects that it should have. Absent when that is not known. */
  readonly resources?: readonly ComposedObject[];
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

export function judgeGrants({ grants, settings }: ClusterSnapshot, facts: Facts): JudgedGrant[] {
  return grants.items.map((grant) => {
    const entry = settings && toEntry(liveDocument(grant), facts);
    if (grant.isTerminating || entry?.verdict.outcome === 'refused')
      return { ...grant, entry, resources: [] };
    if (!entry || !isAccepted(entry)) return { ...grant, entry };
    return {
      ...grant,
      entry,
      resources: toResources(entry.grant, facts.settings).map(({ object }) => object),
    };
  });
}

export function checkGrants(grants: readonly JudgedGrant[]): Diagnosis[] {
  const undecided = grants.filter(({ resources }) => !resources).length;
  const message = `the policies of ${count(undecided, 'grant')} are not checked, because the settings, the ceilings or the parties cannot all be read: correct the other findings first`;
  return [
    ...grants.flatMap((grant) => [...checkFrozen(grant), ...checkRefused(grant)]),
    ...(undecided > 0 ? [diagnosis(CLUSTER, 'NotChecked', message)] : []),
  ];
}

function checkFrozen(grant: LiveGrant): Diagnosis[] {
  const frozen = (message: string): Diagnosis[] => [diagnosis(grant, 'Frozen', message)];
  if (grant.annotations['crossplane.io/paused'] === 'true')
    return frozen(
      `is paused, ${FROZEN}: delete the grant, and let GitOps create it again without crossplane.io/paused`,
    );
  if (grant.isPinned)
    return frozen(
      'is pinned to a revision of the Composition, so no new setting reaches it: delete the grant, and let GitOps create it again without spec.crossplane',
    );
  if (grant.reconcileError === undefined || grant.isTerminating) return [];
  return frozen(
    `Crossplane cannot reconcile it, ${FROZEN}: correct this error, or run servicegrant stop --grant ${grant.name}\n${grant.reconcileError}`,
  );
}

/** A refusal is intended behaviour, so it is only a warning here. */
function checkRefused(grant: JudgedGrant): Diagnosis[] {
  if (!grant.entry?.refusal || grant.isTerminating) return [];
  const { reason, message, path } = grant.entry.refusal;
  return [diagnosis(grant, reason, message, { severity: 'warning', path: formatPath(path) })];
}

export function checkCeilings(ceilings: readonly LiveCeiling[], apiGroup: string): Diagnosis[] {
  return ceilings.flatMap((ceiling) => {
    const parsed = readCeiling(ceiling.value, apiGroup);
    if (!parsed.ok) {
      const message = `cannot be read, which freezes every grant: correct it, or run kubectl delete ${kubectlName(ceiling)}`;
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
