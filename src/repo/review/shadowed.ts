import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { NETWORK_PATH } from '../../api/grant.ts';
import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import type { SourceDocument } from '../../base/source.ts';
import { nameAndFile, type AcceptedEntry } from '../../grant/entry.ts';
import type { Shadow } from '../../network/shadowing.ts';

/**
 * One finding for each grant that other grants shadow. It names one of them for each port, a new one if there is
 * any, so that it stays small however many there are.
 */
export function reportShadowedGrants(
  shadows: readonly Shadow[],
  isNew: (document: SourceDocument) => boolean = () => false,
): LocatedFinding[] {
  // The grants of one pair share their lists.
  const chosen = new Map<Shadow['byGrants'], AcceptedEntry | undefined>();
  const nameOne = ({ byGrants }: Shadow) =>
    getOrAdd(chosen, byGrants, () => byGrants.find(({ document }) => isNew(document)) ?? byGrants[0]) ?? [];
  const byGrant = groupBy(
    shadows.filter(({ byGrants }) => byGrants.length > 0),
    ({ entry }) => entry,
  );
  return [...byGrant].map(([{ document }, own]) => {
    const wider = unique(own.flatMap(nameOne));
    const names = wider.map((each) => nameAndFile(each));
    if (own.some(({ byGrants }) => byGrants.length > 1)) names.push('others');
    const [verb, which] = names.length === 1 ? ['opens', 'that grant'] : ['open', 'those grants'];
    const message = `these routes narrow nothing on port ${own.map(({ port }) => port).join(', ')}, which ${names.join(' and ')} ${verb} whole to the same caller: narrow or remove ${which}`;
    const finding = findingIn(document, { reason: 'Shadowed', path: [...NETWORK_PATH, 'http'], message });
    return { ...finding, about: [document, ...wider.map((each) => each.document)] };
  });
}
