import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { NETWORK_PATH } from '../api/grant.ts';
import { groupBy } from '../document/group-by.ts';
import { printable } from '../document/text.ts';
import { podsOf } from '../parties/party.ts';
import type { JudgedGrant } from '../repository/judge.ts';

/** Cilium unites allows, so a grant with no routes voids another's routes on the ports that they share. */
export function findShadowedGrants(grants: readonly JudgedGrant[]): LocatedFinding[] {
  const accepted = grants.flatMap(({ document, verdict }) =>
    verdict.outcome === 'accepted' && verdict.grant.protocol === 'TCP'
      ? [{ document, grant: verdict.grant }]
      : [],
  );
  const byPair = groupBy(accepted, ({ grant }) => `${podsOf(grant.subject)} ${podsOf(grant.target)}`);
  return [...byPair.values()].flatMap((pair) => {
    const plain = pair.filter(({ grant }) => !grant.routes);
    return pair.flatMap(({ document, grant }) =>
      (grant.routes ? plain : []).flatMap((wider) => {
        const shared = grant.ports.filter((port) => wider.grant.ports.includes(port));
        if (shared.length === 0) return [];
        const message = `these routes narrow nothing on port ${shared.join(', ')}, which ${wider.grant.name} (${printable(wider.document.file)}) opens whole to the same caller: narrow or remove that grant`;
        const finding = findingIn(document, { reason: 'Shadowed', path: [...NETWORK_PATH, 'http'], message });
        return [{ ...finding, about: [document, wider.document] }];
      }),
    );
  });
}
