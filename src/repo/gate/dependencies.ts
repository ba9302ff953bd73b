import type { Dependency, Environment } from '../../api/environment.ts';
import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { hasNetwork, type Role } from '../../api/grant.ts';
import {
  coordinatesOf,
  ENVIRONMENT_KEYS,
  formatEnvironment,
  formatService,
  isName,
  sameService,
  SERVICE_KEYS,
  type EnvironmentId,
  type Service,
} from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { describeMissingGrant, nameForDependency } from '../../grant/rules/not-granted.ts';
import { lastingRefusals, Planner } from '../plan/planner.ts';
import type { Proposal } from './gate.ts';

function pairKey(consumer: EnvironmentId, target: Service): string {
  return `${formatEnvironment(consumer)} ${formatService(target)}`;
}

/** From the text, so that a malformed grant is pointed at and no second one is asked for. */
function writtenPairKey({ document: { value }, target }: GrantEntry): string {
  const written = (role: Role, keys: readonly string[]): string =>
    keys.map((key) => textAt(value, 'spec', role, key)).join('/');
  return `${written('subject', ENVIRONMENT_KEYS)} ${target ? formatService(target) : written('target', SERVICE_KEYS)}`;
}

/** Identifies a dependency, whichever file or line declares it. */
function declarationKey(consumer: Environment, target: Service): string {
  return consumer.isCustomers
    ? `${consumer.name ?? ''} ${pairKey(consumer, target)}`
    : pairKey(consumer, target);
}

/** A finding is inherited where the base declares that dependency too, so it never blocks a revocation. */
export function findUngrantedDependencies(proposal: Proposal): LocatedFinding[] {
  const { platform, base, entries, strays } = proposal;
  const { parties } = platform;
  const planner = new Planner(proposal);
  const declaredBefore = new Set(
    base?.platform.environments.flatMap((consumer) =>
      consumer.dependencies.map((target) => declarationKey(consumer, parties.renamed(target))),
    ),
  );
  const byPair = groupBy(
    entries.filter(({ verdict }) => !verdict.grant || hasNetwork(verdict.grant)),
    writtenPairKey,
  );
  const unreadByTeam = groupBy(
    strays.filter(({ reason }) => reason === 'Unreadable'),
    ({ file }) => file.split('/')[1],
  );
  return platform.environments.flatMap((consumer) =>
    consumer.dependencies.flatMap((written) => {
      const dependency = parties.renamed(written);
      const key = declarationKey(consumer, dependency);
      const candidates = byPair.get(key) ?? [];
      // An undecided grant waits on a platform fault, which is reported where it is.
      if (candidates.some(({ verdict }) => verdict.outcome !== 'refused')) return [];
      const unread = candidates.length === 0 ? unreadByTeam.get(dependency.team)?.[0] : undefined;
      const doubt = unread
        ? `${printable(unread.file)} cannot be read and may be the grant, so mend it first. Otherwise, `
        : '';
      const message = doubt + explain(consumer, dependency, candidates[0], planner);
      const path = ['spec', 'dependencies', dependency.index];
      const finding = findingIn(consumer.document, { reason: 'NotGranted', path, message });
      return { ...finding, inherited: declaredBefore.has(key) };
    }),
  );
}

function explain(
  consumer: Environment,
  target: Dependency,
  refused: GrantEntry | undefined,
  planner: Planner,
): string {
  if (consumer.isCustomers) {
    return `team ${target.team} cannot grant ${formatService(target)} to a customer's environment, which is never a grant's party: remove the dependency`;
  }
  if (refused) {
    return `${formatService(target)} is not granted, because ${printable(refused.document.file)} is refused (${refused.state}): ask ${planner.nameTeam(target.team)} to correct or renew it, or remove the dependency`;
  }
  // A dependency does not say which service calls.
  const caller = consumer.services.find(
    (service) => isName(service) && !sameService({ ...consumer, service }, target),
  );
  const subject = coordinatesOf({ ...consumer, service: caller ?? 'caller' });
  const draft = planner.suggest({ subject, target }, nameForDependency(consumer, target));
  const [refusal] = lastingRefusals(draft);
  if (refusal)
    return `${formatService(target)} is not granted, and no grant can be written (${refusal.reason}: ${refusal.message}): otherwise remove the dependency`;
  const real = draft.need.spec.capability.network?.http
    ? 'calling service, port and routes'
    : 'calling service and port';
  return `${describeMissingGrant(consumer, target, draft.entry.name, planner.nameTeam(target.team))}, like this but with the real ${real}:
${planner.textOf(draft).trimEnd()}`;
}
