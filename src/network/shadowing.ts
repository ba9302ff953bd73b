import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { NETWORK_PATH } from '../api/grant.ts';
import { groupBy } from '../base/collections.ts';
import type { SourceDocument } from '../base/source.ts';
import { printable } from '../base/text.ts';
import type { GrantEntry } from '../grant/entry.ts';
import type { AcceptedGrant } from '../grant/evaluate.ts';
import { PairIndex } from '../grant/parties/pair-index.ts';
import { selectorKey } from '../grant/parties/party.ts';

interface GrantInFile {
  readonly document: SourceDocument;
  readonly grant: AcceptedGrant;
}

/** The grants that open one port whole between one pair. */
interface OpenPort {
  /** The one that a message names. */
  readonly named: GrantInFile;
  readonly count: number;
  readonly about: readonly SourceDocument[];
}

/**
 * Cilium unites allows, so a grant with no routes voids another's routes on the ports that they share.
 * There is one finding for each shadowed grant, and it is about every grant that shadows it. Given `isNew`,
 * it is about only one for each port, a new one if there is any, which keeps it small however many there are.
 */
export function findShadowedGrants(
  grants: readonly GrantEntry[],
  isNew?: (document: SourceDocument) => boolean,
): LocatedFinding[] {
  const accepted = grants.flatMap(({ document, verdict }) =>
    verdict.outcome === 'accepted' && verdict.grant.protocol === 'TCP'
      ? [{ document, grant: verdict.grant }]
      : [],
  );
  const index = new PairIndex<GrantInFile>();
  const whole = accepted.filter(({ grant }) => !grant.routes);
  for (const each of whole) index.add(each.grant, each);
  const opened = new Set(whole.map(({ grant }) => grant.target.namespace));
  const byPair = groupBy(
    accepted.filter(({ grant }) => opened.has(grant.target.namespace)),
    ({ grant }) => `${selectorKey(grant.subject)} ${selectorKey(grant.target)}`,
  );
  return [...byPair.values()].flatMap((pair) => {
    const narrow = pair.filter(({ grant }) => grant.routes);
    if (narrow.length === 0) return [];
    const open = openPortsOf(index.overlapping(pair[0].grant), isNew);
    return narrow.flatMap((each) => checkShadowed(each, open));
  });
}

function openPortsOf(
  whole: readonly GrantInFile[],
  isNew?: (document: SourceDocument) => boolean,
): Map<number, OpenPort> {
  const openings = whole.flatMap((each) => each.grant.ports.map((port) => ({ ...each, port })));
  return new Map(
    [...groupBy(openings, ({ port }) => port)].map(([port, wider]) => {
      const named = wider.find(({ document }) => isNew?.(document)) ?? wider[0];
      const about = (isNew ? [named] : wider).map(({ document }) => document);
      return [port, { named, count: wider.length, about }];
    }),
  );
}

function checkShadowed(
  { document, grant }: GrantInFile,
  open: ReadonlyMap<number, OpenPort>,
): LocatedFinding[] {
  const ports = grant.ports.filter((port) => open.has(port));
  if (ports.length === 0) return [];
  const causes = ports.flatMap((port) => open.get(port) ?? []);
  const names = new Set(causes.map(({ named }) => `${named.grant.name} (${printable(named.document.file)})`));
  if (causes.some(({ count }) => count > 1)) names.add('others');
  const [verb, which] = names.size === 1 ? ['opens', 'that grant'] : ['open', 'those grants'];
  const message = `these routes narrow nothing on port ${ports.join(', ')}, which ${[...names].join(' and ')} ${verb} whole to the same caller: narrow or remove ${which}`;
  const finding = findingIn(document, { reason: 'Shadowed', path: [...NETWORK_PATH, 'http'], message });
  return [{ ...finding, about: finding.about.concat(...causes.map(({ about }) => about)) }];
}
