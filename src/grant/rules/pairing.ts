import type { Finding } from '../../api/finding.ts';
import { SAME_SERVICE } from '../../api/grant-schema.ts';
import { NETWORK_PATH, type Grant } from '../../api/grant.ts';
import { REFERENCES_PATH } from '../../api/references.ts';
import { formatService, sameService } from '../../api/service.ts';
import { invalid } from '../../base/schema/validate.ts';
import { hasHalf, isOutside, selectorKey, type Party } from '../parties/party.ts';

/** What the schema cannot know, because it depends on what the parties are. */
export function checkPairing(grant: Grant, target?: Party, subject?: Party): Finding[] {
  if (target?.entity === 'ingress') {
    const message = `is Cilium's own Gateway, which can only be a subject: name the service behind it as the target`;
    return [invalid(['spec', 'target', 'service'], message)];
  }
  if (subject?.hosts) {
    const message =
      'is a list of hosts, and a caller shows no name: name a service that has cidrs, or entity: world';
    return [invalid(['spec', 'subject', 'service'], message)];
  }
  if (!target || !subject) return [];
  if (!hasHalf(target) && !hasHalf(subject)) {
    const cluster = [subject, target].find(({ isRemote }) => isRemote)?.cluster;
    const mesh = cluster === undefined ? '' : `, or keep the grant where clusterName is ${cluster}`;
    const message = `neither party is pods of this cluster, so no policy here could hold this: name such pods as one${mesh}`;
    return [invalid(['spec', 'subject'], message)];
  }
  // Different coordinates can spell one namespace.
  if (selectorKey(target) === selectorKey(subject) && !sameService(grant.target, grant.subject))
    return [invalid(['spec', 'subject'], SAME_SERVICE)];

  const away = [target, subject].find((party) => isOutside(party) || party.isRemote);
  if (!away) return [];
  const fields = [
    [[...NETWORK_PATH, 'http'], isOutside(target) && grant.routes],
    [[...NETWORK_PATH, 'authentication'], grant.authentication],
    [REFERENCES_PATH, grant.references],
  ] as const;
  const message = `cannot be enforced with ${formatService(away)}, which is ${away.isRemote ? 'in another' : 'outside the'} cluster: remove it`;
  return fields.flatMap(([path, isSet]) => (isSet ? invalid(path, message) : []));
}
