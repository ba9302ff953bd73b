import type { Finding } from '../../api/finding.ts';
import { dependencyLine } from '../../api/grant-text.ts';
import type { Role } from '../../api/grant.ts';
import type { Service } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { count } from '../../base/text.ts';
import type { Facts } from '../../grant/facts.ts';
import { fileOf } from '../../grant/parties/records.ts';
import { strictestLifetime } from '../../grant/rules/ceilings.ts';
import { isObjection } from '../../repo/plan/objections.ts';
import type { Draft } from '../../repo/plan/planner.ts';
import { followKustomizations } from '../../repo/review/listing.ts';
import type { Checkout, Workspace } from '../../repo/workspace.ts';
import { printLinesAside } from '../terminal.ts';
import { messageWithField } from './findings-text.ts';

/** What needs doing for a grant that was just written, and what its `--name` overrides. */
export function cautionsOn(draft: Draft, checkout: Checkout): string[] {
  return [
    ...draft.objections.map(({ reason, fact }) => `--name overrides ${reason}: ${fact}`),
    ...draft.warnings.map((found) => `warning ${found.reason}: ${messageWithField(found)}`),
    ...adviseOnListing([draft], checkout),
  ];
}

export function adviseOnListing(drafts: readonly Draft[], { repository, display }: Checkout): string[] {
  const { listerOf } = followKustomizations(repository.grants);
  return unique(drafts.flatMap(({ entry }) => listerOf(entry.document.file) ?? [])).map(
    ({ path }) => `A new grant is applied only if the resources of ${display(path)} lead to it.`,
  );
}

/** The same for one of several drafts, with each line under the grant's name. */
export function noteDraft(draft: Draft, workspace: Workspace, others: readonly string[] = []): void {
  const dependency = [
    ...adviseOnDependency(draft, workspace.facts),
    dependencyLine(draft.need.spec.target),
  ].join(' ');
  const notes = [...others, ...cautionsOn(draft, workspace), ...(draft.needsDependency ? [dependency] : [])];
  printLinesAside(notes.map((note) => `${draft.entry.name}: ${note}`));
}

/** The last line leads to the grant's dependency line. */
export function adviseOnDependency(
  { need: { spec }, needsDependency }: Draft,
  { parties, settings }: Facts,
): string[] {
  const { subject, capability } = spec;
  if (!capability.network) return ['It opens no port: a call needs network access as well.'];
  const environment = parties.environmentOf(subject);
  if (!environment)
    return [
      'Run servicegrant check, and commit it. The caller has no environment, so it need not declare this:',
    ];
  const verb = needsDependency ? 'adds' : 'already has';
  const advice = `Team ${subject.team} ${verb} this under spec.dependencies in ${fileOf(environment)}:`;
  return settings.environments?.requireDependency && needsDependency
    ? ['It opens nothing, and fails the gate, until the dependency is declared.', advice]
    : [advice];
}

/** Where `--expires` would mend a refusal, it says with what. */
export function describeRefusal(
  refusal: Pick<Finding, 'reason' | 'message'>,
  parties: Record<Role, Service>,
  facts: Facts,
): string {
  const { reason, message } = refusal;
  if (isObjection(refusal) || (reason !== 'LifetimeExceeded' && reason !== 'Expired'))
    return `${reason}: ${message}`;
  const strictest = strictestLifetime(parties, facts);
  if (!strictest) return `${reason}: its expiry has passed: give a new one, as in --expires 90d`;
  const { name, days } = strictest;
  return `${reason}: it needs an expiry in the next ${count(days, 'day')}, under ceiling ${name}: write --expires ${days}d, or less`;
}

export function describeRefusals({ refusals, need }: Draft, facts: Facts): string {
  return unique(refusals.map((refusal) => describeRefusal(refusal, need.spec, facts))).join('; ');
}

/** Whether `--name` would get it written. A stop is not for a message to show the way around. */
export function isOverridable({ refusals }: Draft): boolean {
  return refusals.every((refusal) => isObjection(refusal) && refusal.reason !== 'GrantDenied');
}
