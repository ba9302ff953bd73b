import type { Approval } from '../../api/approval.ts';
import { ROLES } from '../../api/grant.ts';
import { formatService, parseService } from '../../api/service.ts';
import { onlyIn } from '../../base/collections.ts';
import type { DiffSide } from './changes.ts';

export type ApprovalChanges = Readonly<Record<'added' | 'removed', readonly Approval[]>>;

/** An approval merges before its grant, so no access shows it. A party's new name is no change. */
export function diffApprovals(base: DiffSide, head: DiffSide): ApprovalChanges {
  const keyOf = (approval: Approval): string => {
    const { namespace, ports, protocol, until, because } = approval;
    const parties = ROLES.flatMap((role) => parseService(approval[role]) ?? []);
    const names = parties.map((party) => formatService(head.facts.parties.renamed(party)));
    return JSON.stringify([namespace, names, ports, protocol, until, because]);
  };
  const allOf = ({ platform }: DiffSide) =>
    platform.catalog.flatMap(({ approvals }) => approvals?.valid ?? []);
  const [before, after] = [allOf(base), allOf(head)];
  return { added: onlyIn(after, before, keyOf), removed: onlyIn(before, after, keyOf) };
}
