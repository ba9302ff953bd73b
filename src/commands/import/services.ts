import { MAX_POD_LABELS } from '../../api/catalog.ts';
import { formatEnvironment, type Service } from '../../api/service.ts';
import { UNUSABLE_LABEL } from '../../api/settings.ts';
import { groupBy } from '../../base/collections.ts';
import { labelKey, labelValue } from '../../base/schema/metadata.ts';
import { quote } from '../../base/text.ts';
import { GATEWAY, keyOfPods, labelOf, podsOfParty, type Pods } from '../../network/pods.ts';
import type { WantedService } from '../../repo/catalog/draft.ts';
import type { Platform } from '../../repo/platform.ts';

/** Where a new entry for Cilium's own Gateway goes. It has no pods, so any namespace of the platform's will do. */
const GATEWAY_HOME = 'kube-system';
const ADD = 'or pass --add-to-catalog';

/** The service that is exactly these pods, or why there is none. */
export type ServiceFinder = (pods: Pods) => Service | string;

export function serviceOnly({ team, product, stage, service }: Service): Service {
  return { team, product, stage, service };
}

export function servicesOnRecord({ parties }: Platform): (pods: Pods) => readonly Service[] {
  const all = parties.namespaces().flatMap((namespace) => parties.servicesIn(namespace));
  const byPods = groupBy(all, (party) => keyOfPods(podsOfParty(party)));
  return (pods) => byPods.get(keyOfPods(pods)) ?? [];
}

export function serviceFinder(platform: Platform): ServiceFinder {
  const { parties, settings } = platform;
  const onRecord = servicesOnRecord(platform);
  return (pods) => {
    const { namespace = '', labels } = pods;
    const owners = parties.ownersOf(namespace);
    const ambiguous = `namespace ${namespace} is ambiguous: it could be ${owners.map(formatEnvironment).join(' or ')}`;
    const listed = onRecord(pods);
    // One team may keep several environments in a namespace, and then the service tells them apart.
    const hasRivals = new Set(owners.map(({ team }) => team)).size > 1;
    if (hasRivals || (namespace !== GATEWAY && new Set(listed.map(formatEnvironment)).size > 1))
      return ambiguous;
    if (listed[0]) return serviceOnly(listed[0]);

    const unusable = explainUnnameablePods(pods);
    if (unusable !== undefined) return unusable;
    const [owner] = owners;
    if (!owner) return `the namespace ${quote(namespace)} is not on record: add its environment, ${ADD}`;
    const others = Object.keys(labels).filter((key) => key !== settings.serviceLabel);
    if (others.length > 0)
      return `no service on record is selected by ${others.map(quote).join(', ')}, and a grant would open more pods without it: keep this rule, ${ADD}`;
    const service = labelOf(labels, settings.serviceLabel);
    if (service === undefined)
      return `neither half names a service in ${namespace}: select one by its ${settings.serviceLabel} label, ${ADD}`;
    if (new Set(owners.map(formatEnvironment)).size > 1) return ambiguous;
    const named = serviceOnly({ ...owner, service });
    const located = parties.locate(named);
    if (!located || keyOfPods(podsOfParty(located)) === keyOfPods(pods)) return named;
    return `the catalog's ${quote(service)} in ${namespace} is other pods than this rule selects: keep this rule, ${ADD}`;
  };
}

/** Why no catalog entry could stand for these pods either. */
export function explainUnnameablePods({ labels, conditions }: Pods): string | undefined {
  const keys = [
    ...conditions.map(({ key }) => key),
    ...Object.entries(labels)
      .filter(
        ([key, value]) =>
          UNUSABLE_LABEL.test(key) ||
          !labelKey.safeParse(key).success ||
          !labelValue.safeParse(value).success,
      )
      .map(([key]) => key),
  ];
  if (keys.length > 0)
    return `a grant cannot select by ${[...new Set(keys)].map(quote).join(', ')} as this call does, and would open more pods without it: keep this rule${conditions.length > 0 ? ', or pass --workloads' : ''}`;
  return Object.keys(labels).length > MAX_POD_LABELS
    ? `a service has at most ${MAX_POD_LABELS} labels: select by fewer`
    : undefined;
}

export function toWanted({ namespace = '', labels }: Pods, gatewayHome = GATEWAY_HOME): WantedService {
  if (namespace === GATEWAY) return { namespace: gatewayHome, pods: { entity: 'ingress' } };
  return { namespace, pods: Object.keys(labels).length > 0 ? { podLabels: labels } : { allPods: true } };
}
