import type { Finding } from '../../api/finding.ts';
import { dependencyLine } from '../../api/grant-text.ts';
import { hasNetwork, type Grant } from '../../api/grant.ts';
import { formatService, sameService } from '../../api/service.ts';
import type { Parties } from '../parties/parties.ts';
import { fileOf } from '../parties/records.ts';

/** A subject with no environment has no dependency to declare, and references are no dependency. */
export function checkConsent(grant: Grant, parties: Parties): Finding[] {
  const { subject, target } = grant;
  const consumer = parties.environmentOf(subject);
  if (!consumer || !hasNetwork(grant)) return [];
  if (consumer.dependencies.some((dependency) => sameService(dependency, target))) return [];
  const message = `team ${subject.team} has not declared that it calls ${formatService(target)}: in ${fileOf(consumer)}, add to spec.dependencies: ${dependencyLine(target)}`;
  return [{ reason: 'DependencyNotDeclared', path: ['spec', 'subject'], message }];
}
