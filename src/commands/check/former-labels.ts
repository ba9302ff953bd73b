import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { formatEnvironment, sameEnvironment } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { firstFew, printable } from '../../base/text.ts';
import { MAX_NAMES_SHOWN } from '../../cli/output/traffic.ts';
import { findFormerName } from '../../grant/rules/ceilings.ts';
import { findMentions } from '../../repo/review/former-owner.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The entry may sync first, so its former labels go only once the base has nothing under that name. */
export function findEarlyDrops(head: Workspace, base: Workspace): LocatedFinding[] {
  const kept = new Set(head.entries.map(({ name }) => name));
  const staying = { ...base, entries: base.entries.filter(({ name }) => kept.has(name)) };
  return base.platform.catalog.flatMap(({ former, namespace }) => {
    const entry = former && head.platform.catalog.find((each) => each.namespace === namespace);
    // A move that is taken back gives the name its entry again.
    if (!entry || [entry, entry.former].some((id) => id && sameEnvironment(id, former))) return [];
    const users = [
      ...findMentions(staying, [former]),
      ...[base, head]
        .flatMap(({ platform }) => platform.ceilings)
        .filter((each) => findFormerName(each, entry, former)),
    ];
    if (users.length === 0) return [];
    const files = firstFew(unique(users.map(({ document }) => printable(document.file))), MAX_NAMES_SHOWN);
    const message = `the former name ${formatEnvironment(former)} is still in use (${files.join(', ')}): keep the former labels until the new name is merged there`;
    const finding = findingIn(entry.document, {
      reason: 'FormerOwner',
      path: ['metadata', 'labels'],
      message,
    });
    return { ...finding, severity: 'error' };
  });
}
