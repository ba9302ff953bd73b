import { compareVersions } from '../base/text.ts';

/** What a cluster tells of its Cilium. Files tell only the settings' `clusterName`: it is any supported version, with its defaults. */
export interface Cilium {
  /** Such as `1.19.4`, where all agents agree. */
  readonly version?: string;
  readonly clusterName?: string;
  /** `enable-node-selector-labels`. Null where a cluster does not tell. */
  readonly selectsNodes?: boolean | null;
  /** The setting under which it drops nothing. */
  readonly unenforcedBy?: string;
  /** `enable-extended-ip-protocols`. */
  readonly hasPortlessProtocols?: boolean;
  /** `policy-cidr-match-mode`: what an address range may select beside the world. */
  readonly rangesSelect?: readonly string[];
}

/** The release that brought each behaviour which the supported versions differ on. */
const SINCE = {
  /** Without a default deny, HTTP rules let every request through. */
  openRoutes: '1.17.5',
  noRequires: '1.19.0',
  multicastProtocols: '1.19.0',
  deepWildcard: '1.19.0',
  noTopologyLabels: '1.19.3',
  clusterMeshEntity: '1.20.0',
  tunnelProtocols: '1.20.0',
  noKafka: '1.20.0',
  /** Port 0 means every port, whatever its `endPort`. */
  wholePortZero: '1.20.0',
  /** A port's name in an egress rule is looked up in the peer, and not in all pods. */
  peerPortNames: '1.20.0',
  /** It may have entities that are not known here. */
  unstudied: '1.21.0',
} as const;

export type Behaviour = keyof typeof SINCE;

/** Undefined where the version is not known. */
export function behaves({ version }: Cilium, behaviour: Behaviour): boolean | undefined {
  if (version === undefined) return undefined;
  return compareVersions(version, SINCE[behaviour]) >= 0;
}

export function releaseOf(behaviour: Behaviour): string {
  return SINCE[behaviour].replace(/\.0$/, '');
}

/** Completes "it depends on ...". */
export function versionDoubt(behaviour: Behaviour): string {
  return `whether Cilium is ${releaseOf(behaviour)} or later`;
}

export const TOPOLOGY_LABELS = 'topology.kubernetes.io';
