import type { Dependency, Environment } from '../../api/environment.ts';
import { grantText } from '../../api/grant-text.ts';
import { groupBy } from '../../api/group-by.ts';
import { locate, type LocatedFinding } from '../../api/repository.ts';
import {
  formatEnvironment,
  formatService,
  sameService,
  type EnvironmentId,
  type Service,
} from '../../api/service.ts';
import { isName } from '../../api/service.ts';
import { printable } from '../../api/text.ts';
import { describeMissingGrant, nameForDependency } from '../not-granted.ts';
import type { JudgedGrant } from './judge.ts';
import type { Platform } from './platform.ts';

export interface MissingGrant {
  readonly key: string;
  readonly finding: LocatedFinding;
}

function pairKey(consumer: EnvironmentId, target: Service): string {
  return `${formatEnvironment(consumer)} ${formatService(target)}`;
}

/** Says which environment declares what, whichever file or line it is on. */
export function declarationKey(consumer: Environment, target: Service): string {
  return consumer.isCustomers
    ? `${consumer.name ?? ''} ${pairKey(consumer, target)}`
    : pairKey(consumer, target);
}

export function findMissingGrants(platform: Platform, grants: readonly JudgedGrant[]): MissingGrant[] {
  const byPair = groupBy(grants, ({ verdict: { grant } }) => grant && pairKey(grant.subject, grant.target));
  return platform.environments.flatMap((consumer) =>
    consumer.dependencies.flatMap((dependency) => {
      const key = declarationKey(consumer, dependency);
      const candidates = byPair.get(key) ?? [];
      // An undecided grant waits on a platform fault, which is reported where it is.
      if (candidates.some(({ verdict }) => verdict.outcome !== 'refused')) return [];
      const message = explain(consumer, dependency, candidates[0], platform.settings.apiGroup);
      const path = ['spec', 'dependencies', dependency.index];
      return [{ key, finding: locate(consumer.document, { reason: 'NotGranted', path, message }) }];
    }),
  );
}

function explain(
  consumer: Environment,
  target: Dependency,
  refused: JudgedGrant | undefined,
  apiGroup: string,
): string {
  if (consumer.isCustomers) {
    return `team ${target.team} cannot grant ${formatService(target)} to a customer's environment, which is never a grant's party: remove the dependency`;
  }
  if (refused?.verdict.outcome === 'refused') {
    const reason = refused.verdict.findings[0]?.reason ?? '';
    return `${formatService(target)} is not granted, because ${printable(refused.document.file)} is refused (${reason}): ask team ${target.team} to correct or renew it, or remove the dependency`;
  }
  const { team, product, stage } = consumer;
  const caller = consumer.services.find(
    (service) => isName(service) && !sameService({ ...consumer, service }, target),
  );
  const content = grantText(apiGroup, nameForDependency(consumer, target), {
    target,
    subject: { team, product, stage, service: caller ?? 'caller' },
    capability: { network: { ports: [8080] } },
  });
  return `${describeMissingGrant(consumer, target)}, like this but with the real calling service and port:\n${content.trimEnd()}`;
}
