import { DEFAULT_SETTINGS } from '../../api/settings.ts';
import { SIGNATURE } from '../../base/release.ts';
import { compareVersions, count } from '../../base/text.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { kubectlName, type LiveObject } from '../../cluster/object.ts';
import { CLUSTER, diagnosis, ifRead, type Diagnosis } from './finding.ts';
import type { ClusterSnapshot } from './snapshot.ts';

const MOST_WORKERS = 10;
/** The first build that watches required resources. Its later candidates and releases sort after it. */
const WATCHING_SINCE = '2.4.0-rc.0.118';

/** `beforeStart` is what must be done before a Crossplane that is down runs again. */
export function checkCrossplane(
  snapshot: ClusterSnapshot,
  now: number,
  beforeStart: readonly string[],
): Diagnosis[] {
  const { crossplane, lease, install } = snapshot;
  return ifRead('Crossplane is', [crossplane], () => {
    const down = (why: string, fix: string): Diagnosis[] => {
      const message = `Crossplane is not running, so no edit, ceiling or expiry reaches any policy: ${why}`;
      return [diagnosis(CLUSTER, 'CrossplaneDown', [message, ...beforeStart, fix].join('\n'))];
    };
    const pods = crossplane.items.filter(containerOf);
    const [first] = pods;
    const pod = pods.find(
      ({ conditions, isTerminating }) => conditions.Ready?.status === 'True' && !isTerminating,
    );
    if (!first)
      return down(
        `no pod in ${install.crossplaneNamespace} runs it under the account ${install.crossplaneServiceAccount}, which the settings name under install`,
        `run ${scaleCommand(snapshot, 1)}`,
      );
    if (!pod) return down('its pod is not ready', `run kubectl describe ${kubectlName(first)}`);
    if (!electsLeader(pod)) return checkFlags(pod, snapshot);
    return [
      ...ifRead("Crossplane's leader is", [lease], () =>
        lease.items.some((each) => hasLapsed(each, now))
          ? down('its leader has let the Lease lapse', `run kubectl delete ${kubectlName(pod)}`)
          : [],
      ),
      ...checkFlags(pod, snapshot),
    ];
  });
}

export function scaleCommand({ crossplane, install }: ClusterSnapshot, replicas: number): string {
  const owner = textAt(crossplane.items[0]?.value, 'metadata', 'ownerReferences', 0, 'name');
  const name = owner?.replace(/-[^-]*$/, '') ?? 'crossplane';
  return `kubectl scale deployment ${name} -n ${install.crossplaneNamespace} --replicas=${replicas}`;
}

function containerOf({ value }: LiveObject): unknown {
  return listAt(value, 'spec', 'containers').find((each) => listAt(each, 'args').includes('core'));
}

function electsLeader(pod: LiveObject): boolean {
  return listAt(containerOf(pod), 'env').some(
    (each) => textAt(each, 'name') === 'LEADER_ELECTION' && textAt(each, 'value') === 'true',
  );
}

function hasLapsed({ value }: LiveObject, now: number): boolean {
  const seconds = Number(valueAt(value, 'spec', 'leaseDurationSeconds'));
  return now > Date.parse(textAt(value, 'spec', 'renewTime') ?? '') + 2000 * seconds;
}

function checkFlags(pod: LiveObject, { settings }: ClusterSnapshot): Diagnosis[] {
  const container = containerOf(pod);
  const args = listAt(container, 'args').join(' ');
  const workers = /--max-(?:concurrent-reconciles|reconcile-rate)[= ](\d+)/.exec(args)?.[1];
  const version =
    /:v(\d+\.\d+\.\d+[^@]*)/.exec(textAt(container, 'image') ?? '')?.[1] ??
    pod.labels['app.kubernetes.io/version'];
  const watches =
    version !== undefined &&
    compareVersions(version.replace(/^v/, ''), WATCHING_SINCE) >= 0 &&
    !args.includes('--enable-realtime-compositions=false');
  const seconds = settings?.reconcileSeconds ?? 0;
  const findings: Diagnosis[] = [];
  if (Number(workers ?? Infinity) > MOST_WORKERS) {
    const flag = /^v?2\.0\./.test(version ?? '') ? 'max-reconcile-rate' : 'max-concurrent-reconciles';
    const message = `with this many workers, a hundred new grants never settle: add --${flag}=${MOST_WORKERS} to the args of Crossplane's chart`;
    findings.push(diagnosis(pod, 'CrossplaneSetting', message));
  }
  if (seconds > DEFAULT_SETTINGS.reconcileSeconds && !watches) {
    const message = `does not watch ceilings and entries, so they take up to ${seconds} s to act: run Crossplane v2.4 or later with realtime compositions, or remove reconcileSeconds from the settings and install again`;
    findings.push(diagnosis(pod, 'CrossplaneSetting', message, { severity: 'error' }));
  }
  return findings;
}

/** The function signs each grant that it has composed. The earliest releases do not. */
export function checkFunctionRelease(grants: readonly LiveGrant[]): Diagnosis[] {
  const older = grants.filter(({ conditions: { PoliciesValid: signed }, reconcileError }) => {
    const isKnown = signed?.status === 'True' && reconcileError === undefined;
    return isKnown && compareVersions(signed.message ?? '0', SIGNATURE) < 0;
  });
  const message = `a function older than ${SIGNATURE} has composed ${count(older.length, 'grant')}: if that outlasts reconcileSeconds, push this release under a new tag, set install.version to it, and install again`;
  return older.length > 0 ? [diagnosis(CLUSTER, 'Stale', message)] : [];
}
