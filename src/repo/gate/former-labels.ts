import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { formatEnvironment, sameEnvironment } from '../../api/service.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { listFew, printable } from '../../base/text.ts';
import { findFormerName, isInScope } from '../../grant/rules/ceilings.ts';
import { findMentions, HOW_TO_LEAVE } from '../review/former-owner.ts';
import type { Workspace } from '../workspace.ts';

/** The entry may sync first, so its former labels go only once the base has nothing under that name. */
export function findEarlyDrops(head: Workspace, base: Workspace): LocatedFinding[] {
  const entries = new Map(head.platform.catalog.map((entry) => [entry.namespace, entry]));
  const drops = base.platform.catalog.flatMap(({ former, namespace }) => {
    const entry = entries.get(namespace);
    // A move that is taken back gives the name its entry again.
    return !former || !entry || [entry, entry.former].some((id) => id && sameEnvironment(id, former))
      ? []
      : { entry, former };
  });
  if (drops.length === 0) return [];
  const kept = new Set(head.entries.map(({ name }) => name));
  const staying = { ...base, entries: base.entries.filter(({ name }) => kept.has(name)) };
  const mentionsOf = groupBy(
    findMentions(
      staying,
      drops.map(({ former }) => former),
    ),
    ({ service }) => formatEnvironment(service),
  );
  const all = [...base.platform.ceilings, ...head.platform.ceilings];
  const inUse = new Set(
    all.filter((ceiling) => head.platform.catalog.some((entry) => isInScope(entry, ceiling))),
  );
  return drops.flatMap(({ entry, former }) => {
    const ceilings = all.filter((each) => findFormerName(each, entry, former));
    const mentions = mentionsOf.get(formatEnvironment(former)) ?? [];
    const users = [...mentions, ...ceilings];
    if (users.length === 0) return [];
    const files = listFew(unique(users.map(({ document }) => printable(document.file))));
    // Where a ceiling still binds other namespaces, the platform may mean this one to leave it.
    const mayLeave =
      mentions.length === 0 &&
      ceilings.every((each) => inUse.has(each) && findFormerName(each, entry, former)?.includes('appliesTo'));
    const message = `the former name ${formatEnvironment(former)} is still in use (${files}): keep the former labels until the new name is merged there${mayLeave ? `. ${HOW_TO_LEAVE}` : ''}`;
    const finding = findingIn(entry.document, {
      reason: 'FormerOwner',
      path: ['metadata', 'labels'],
      message,
    });
    return { ...finding, severity: mayLeave ? 'warning' : 'error' };
  });
}
