import { CILIUM_CONFIG } from '../../api/kinds.ts';
import { formatPath, isRecord, recordAt, valueAt, type FieldPath } from '../../base/value.ts';
import { ciliumOf, findSettingFaults, type Enforcement } from '../../cluster/cilium-settings.ts';
import { formatId, kubectlName, objectNameOf, type LiveObject } from '../../cluster/object.ts';
import type { AcceptedGrant } from '../../grant/evaluate.ts';
import type { Manifest } from '../../install/manifest.ts';
import { behaves, releaseOf } from '../../network/cilium.ts';
import { CLUSTER, diagnosis, ifRead, notChecked, type Diagnosis } from './finding.ts';
import type { InstallationPart } from './snapshot.ts';

const HEALTH: Record<string, string | undefined> = {
  Function: 'Healthy',
  CompositeResourceDefinition: 'Established',
  CustomResourceDefinition: 'Established',
};
/** What the API server fills in on an admission policy or its binding. */
const ADMISSION_DEFAULTS: Record<string, unknown> = { matchPolicy: 'Equivalent', scope: '*' };

/** Without git's settings, a difference from the defaults may be meant. */
export function checkInstallation(
  parts: readonly InstallationPart[],
  hasSettings: boolean,
  howToInstall: string,
): Diagnosis[] {
  return parts.flatMap(({ wanted, live }) => {
    const name = objectNameOf(wanted);
    const [object] = live.items;
    return ifRead(`${formatId(name)} is`, [live], () =>
      object && !object.isTerminating
        ? [...checkCurrent(wanted, object, hasSettings, howToInstall), ...checkHealth(object)]
        : [diagnosis(name, 'NotInstalled', `is missing from the cluster: ${howToInstall}`)],
    );
  });
}

export function checkCilium(enforcement: Enforcement, grants: readonly AcceptedGrant[]): Diagnosis[] {
  const configs = enforcement.ciliumConfigs;
  if (configs.failure) return [notChecked("Cilium's settings are", configs.failure)];
  if (configs.items.length === 0) {
    const message = `Cilium's settings are not checked, because no namespace has a ConfigMap ${CILIUM_CONFIG}: make sure that Cilium runs here`;
    return [diagnosis(CLUSTER, 'NotChecked', message, { severity: 'warning' })];
  }
  const findings = findSettingFaults(enforcement, grants).map(({ config, message, severity, path }) =>
    diagnosis(config, 'CiliumSetting', message, { severity, path }),
  );
  const cilium = ciliumOf(enforcement);
  if (
    behaves(cilium, 'openRoutes') !== false ||
    !grants.some(({ isAdditive, routes }) => isAdditive && routes)
  )
    return findings;
  const message = `on Cilium ${cilium.version ?? ''} a grant's routes refuse its caller's other requests even in an open namespace, so it does not only add: upgrade to ${releaseOf('openRoutes')} or later`;
  return [...findings, diagnosis(CLUSTER, 'CiliumSetting', message, { severity: 'warning' })];
}

function checkCurrent(
  wanted: Manifest,
  live: LiveObject,
  hasSettings: boolean,
  howToInstall: string,
): Diagnosis[] {
  const { metadata, ...body } = wanted;
  // A Function that came as a dependency gets its other fields from an ImageConfig.
  const compared =
    wanted.kind === 'Function' ? { spec: { package: valueAt(body, 'spec', 'package') } } : body;
  const labels = Object.entries(recordAt(metadata, 'labels')).filter(([key]) =>
    key.includes('/aggregate-to-'),
  );
  const isAdmission = wanted.apiVersion.startsWith('admissionregistration.');
  const field = findDifference(
    { ...compared, metadata: { labels: Object.fromEntries(labels) } },
    live.value,
    [],
    (path) => (isAdmission ? path[0] === 'spec' : path.includes('input')),
  );
  if (!field) return [];
  const path = formatPath(field);
  if (hasSettings)
    return [
      diagnosis(live, 'Stale', `is not what this release and the settings give: ${howToInstall}`, { path }),
    ];
  const message = `is not what this release gives by default: name the gitops directory, so that its settings count`;
  return [diagnosis(live, 'Stale', message, { path, severity: 'warning' })];
}

/** The first field that differs. Servers add defaults, so an added field counts only where `isClosed` says so. */
function findDifference(
  wanted: unknown,
  live: unknown,
  path: FieldPath,
  isClosed: (path: FieldPath) => boolean,
): FieldPath | undefined {
  if (wanted === undefined)
    return !isClosed(path) || isEmpty(live) || live === ADMISSION_DEFAULTS[String(path.at(-1))]
      ? undefined
      : path;
  if (live === undefined) return isEmpty(wanted) ? undefined : path;
  if (typeof wanted !== 'object' || wanted === null) return wanted === live ? undefined : path;
  if (Array.isArray(wanted) && valueAt(live, 'length') !== wanted.length) return path;
  const keys = Array.isArray(wanted) ? [...wanted.keys()] : Object.keys({ ...wanted, ...recordAt(live) });
  for (const key of keys) {
    const found = findDifference(valueAt(wanted, key), valueAt(live, key), [...path, key], isClosed);
    if (found) return found;
  }
  return undefined;
}

/** Go leaves these out of what it stores. */
function isEmpty(value: unknown): boolean {
  if (isRecord(value)) return Object.values(value).every(isEmpty);
  return Array.isArray(value) ? value.length === 0 : !value;
}

function checkHealth(live: LiveObject): Diagnosis[] {
  const type = HEALTH[live.kind];
  if (!type) return [];
  const { status, reason, message } = live.conditions[type] ?? {};
  if (status === 'True') return [];
  const why = message ?? reason ?? 'nothing has reported on it';
  return [diagnosis(live, 'Unhealthy', `is not ${type} (${why}): run kubectl describe ${kubectlName(live)}`)];
}
