import type { Finding } from '../../api/finding.ts';
import { dependencyLine } from '../../api/grant-text.ts';
import { hasNetwork } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import type { Parties } from '../parties/parties.ts';
import { isNamed, type PlacedGrant } from '../parties/party.ts';
import { fileOf } from '../parties/records.ts';

/** A subject with no environment has no dependency to declare, and references are no dependency. */
export function checkConsent(grant: PlacedGrant, parties: Parties): Finding[] {
  const { subject, target } = grant;
  const consumer = parties.environmentOf(subject);
  if (!consumer || !hasNetwork(grant)) return [];
  if (consumer.dependencies.some((dependency) => isNamed(target, formatService(dependency)))) return [];
  const message = `team ${subject.team} has not declared that it calls ${formatService(target)}: in ${fileOf(consumer)}, add to spec.dependencies: ${dependencyLine(target)}`;
  return [{ reason: 'DependencyNotDeclared', path: ['spec', 'subject'], message }];
}
