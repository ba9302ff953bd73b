import { formatService, type EnvironmentId, type Service } from '../../api/service.ts';
import { fillTemplate, grantFile, shorten } from '../parties/naming.ts';

/** A dependency does not say which service calls, so the suggested grant is named after the whole environment. */
export const DEPENDENCY_NAME_PREFIX = '{team}-{product}-{stage}-to-';

export function nameForDependency(consumer: EnvironmentId, target: Service): string {
  return shorten(fillTemplate(DEPENDENCY_NAME_PREFIX, consumer) + target.service);
}

export function describeMissingGrant(
  consumer: EnvironmentId,
  target: Service,
  name = nameForDependency(consumer, target),
  team = `team ${target.team}`,
): string {
  const file = grantFile(target.team, name);
  return `${formatService(target)} is not granted: ask ${team} to create ${file}`;
}
