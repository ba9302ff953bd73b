import { formSchema, MAX_POD_LABELS, type ServiceForm } from '../api/catalog.ts';
import { hostSchema, rangeSchema } from '../api/outside.ts';
import { UNUSABLE_LABEL, type Settings } from '../api/settings.ts';
import { unique } from '../base/collections.ts';
import { normaliseRange } from '../base/ranges.ts';
import { validate } from '../base/schema/validate.ts';
import { quote } from '../base/text.ts';
import type { Direction } from '../grant/labels.ts';
import { ACCOUNT_KEY, CLUSTER_KEY } from '../grant/parties/party.ts';
import { entityOf } from './describe.ts';
import {
  ADDRESS,
  ANY_NODE,
  API_SERVER,
  GATEWAY,
  includesPods,
  listedIn,
  NAMES,
  OUTSIDE,
  WORLD,
  type Pods,
} from './pods.ts';
import { isLabel } from './workloads/stable-selector.ts';

/** The narrowest service for a peer outside that a log shows. Undefined where none can name it. */
export function formForPeer(peer: Pods, direction: Direction, { dns }: Settings): ServiceForm | undefined {
  const { [ADDRESS]: address = '', [NAMES]: names = '' } = peer.labels;
  if (API_SERVER in peer.labels) return { entity: 'kube-apiserver' };
  if (includesPods(ANY_NODE, peer)) return { entity: 'nodes' };
  if (!(WORLD in peer.labels)) return undefined;
  // Callers' addresses change, so a service of those in the log would not last.
  const ranges = listedIn(peer, ADDRESS);
  if (direction === 'ingress') return ranges ? { cidrs: [...ranges] } : { entity: 'world' };
  const range = rangeSchema.safeParse(normaliseRange(address));
  if (address !== '' && !range.success) return undefined;
  const hosts = names
    .split(' ')
    .filter((name) => dns.proxy && !name.includes('*') && hostSchema.safeParse(name).success);
  return hosts.length > 0 ? { hosts } : range.data === undefined ? undefined : { cidrs: [range.data] };
}

/** The service that is exactly what a rule selects, or why no catalog entry could stand for it. */
export function formOfPods(pods: Pods): ServiceForm | string {
  if (pods.namespace === GATEWAY) return { entity: 'ingress' };
  if (pods.namespace === OUTSIDE) return formOfOutside(pods);
  const { conditions, isRemote } = pods;
  const { [ACCOUNT_KEY]: serviceAccount, [CLUSTER_KEY]: cluster, ...podLabels } = pods.labels;
  const keys = [
    ...conditions.map(({ key }) => key),
    ...(cluster === undefined || isRemote ? [] : [CLUSTER_KEY]),
    ...Object.entries(podLabels)
      .filter(([key, value]) => UNUSABLE_LABEL.test(key) || !isLabel(key, value))
      .map(([key]) => key),
  ];
  const remedy = keys.includes(CLUSTER_KEY)
    ? ', or set clusterName'
    : conditions.length > 0
      ? ', or pass --workloads'
      : '';
  if (keys.length > 0)
    return `a grant cannot select by ${unique(keys).map(quote).join(', ')} as this call does, and would open more pods without it: keep this rule${remedy}`;
  const count = Object.keys(podLabels).length;
  if (count > MAX_POD_LABELS) return `a service has at most ${MAX_POD_LABELS} labels: select by fewer`;
  return validated({
    ...(count > 0 ? { podLabels } : serviceAccount === undefined && { allPods: true }),
    ...(serviceAccount !== undefined && { serviceAccount }),
    ...(isRemote && { cluster }),
  });
}

function formOfOutside(pods: Pods): ServiceForm | string {
  if (pods === ANY_NODE) return { entity: 'nodes' };
  const [hosts, cidrs, entity] = [listedIn(pods, NAMES), listedIn(pods, ADDRESS), entityOf(pods.labels)];
  const listed = hosts ? { hosts: [...hosts] } : cidrs && { cidrs: [...cidrs] };
  const isPlain = pods.conditions.length === (listed ? 1 : 0) && Object.keys(pods.labels).length === 1;
  if (isPlain && listed) return validated(listed);
  if (isPlain && (entity === 'world' || entity === 'kube-apiserver')) return { entity };
  return `no service can stand for this part of ${entity}: keep this rule`;
}

function validated(form: ServiceForm): ServiceForm | string {
  const parsed = validate(formSchema, form);
  return parsed.ok ? form : `no service can stand for it, since ${parsed.findings[0]?.message ?? ''}`;
}
