import { formatService, type EnvironmentId, type Service } from '../api/service.ts';
import { fillTemplate, grantFile, shorten } from '../parties/naming.ts';

/** Named for the whole consumer and target, because the calling service is not known and names are global. */
export const DEPENDENCY_NAME_PREFIX = '{team}-{product}-{stage}-to-';

export function nameForDependency(consumer: EnvironmentId, target: Service): string {
  return shorten(fillTemplate(DEPENDENCY_NAME_PREFIX, consumer) + target.service);
}

export function describeMissingGrant(consumer: EnvironmentId, target: Service): string {
  const file = grantFile(target.team, nameForDependency(consumer, target));
  return `${formatService(target)} is not granted: ask team ${target.team} to create ${file}`;
}
