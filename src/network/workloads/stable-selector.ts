import { MAX_POD_LABELS } from '../../api/catalog.ts';
import { isName } from '../../api/service.ts';
import { UNUSABLE_LABEL } from '../../api/settings.ts';
import { labelKey, labelValue } from '../../base/schema/metadata.ts';
import { compareText } from '../../base/text.ts';
import { shorten } from '../../grant/parties/naming.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { TOPOLOGY_LABELS } from '../cilium.ts';

/** Keys that say which service a pod is, the most telling first. */
const NAMING_KEYS = [
  'app.kubernetes.io/name',
  'app',
  'k8s-app',
  'name',
  'service',
  'application',
  'strimzi.io/name',
  'cnpg.io/cluster',
  'serving.knative.dev/service',
  'gateway.networking.k8s.io/gateway-name',
  'gateway.envoyproxy.io/owning-gateway-name',
  'app.kubernetes.io/component',
  'component',
  'app.kubernetes.io/instance',
  'release',
];
/** Keys whose value changes with a release, a rollout, a run or a failover. */
const CHANGING_KEY =
  /(^|[-_./])(version|hash|checksum|revision|rev|generation|sha|commit|build|tag|chart|track|canary|colou?r|slot|timestamp|uid|run-id|job-name|pod-name|instance-?name|instance-?role)$/i;
/** Keys that tell of the tools around a pod, and not of what it is. */
const TOOL_KEY = /^heritage$|managed-by$|(^|\.)(istio|linkerd|fluxcd|argoproj)\.io\/|^skaffold\.dev\//;
/** Keys that ask for a sidecar or an agent, or that its injector sets: they come and go with the injector. */
const INJECTOR_KEY =
  /(^|[-_./])(inject(ed|ion|or)?|sidecar)($|[-_./])|(^|\.)(opentelemetry\.io|dapr\.io|kuma\.io|hashicorp\.com|admission\.datadoghq\.com|azure\.workload\.identity)\//i;
/** A label that moves to another pod at a failover. */
const FAILOVER_ROLE = /role=(master|primary|leader|replica|standby)$/i;
/** A version number, a release track, a hash or a UUID. */
const CHANGING_VALUE = /^(v\d+|canary|stable)$|(^|[-_])v?\d+\.\d+|(^|[-_.])(?=[a-f]*\d)[a-f\d]{7,}($|[-_.])/;

export function isLabel(key: string, value: string): boolean {
  return labelKey.safeParse(key).success && labelValue.safeParse(value).success;
}

/** Without the labels that Cilium drops, or that the next release would change. */
function stableLabels(labels: Labels, serviceLabel: string): Labels {
  const isStable = ([key, value]: [string, string]): boolean => {
    if (!isLabel(key, value)) return false;
    if (key === serviceLabel) return true;
    if (key.startsWith(TOPOLOGY_LABELS)) return false;
    if ([UNUSABLE_LABEL, CHANGING_KEY, TOOL_KEY, INJECTOR_KEY].some((keys) => keys.test(key))) return false;
    return !CHANGING_VALUE.test(value) && !FAILOVER_ROLE.test(`${key}=${value}`);
  };
  return Object.fromEntries(Object.entries(labels).filter(isStable));
}

/** The most telling label first. */
function ranked(labels: Labels, serviceLabel: string): [string, string][] {
  const keys = [serviceLabel, ...NAMING_KEYS];
  const rank = (key: string): number => (keys.includes(key) ? keys.indexOf(key) : keys.length);
  return Object.entries(labels).sort(
    ([left], [right]) => rank(left) - rank(right) || compareText(left, right),
  );
}

/**
 * The fewest stable labels that tell a pod from the `neighbours` in its namespace, as far as any do. Two
 * versions of one service get the same selector. Undefined for a pod with no stable label.
 */
export function stableSelector(
  labels: Labels,
  serviceLabel: string,
  neighbours: readonly Labels[] = [],
): Labels | undefined {
  const candidates = ranked(stableLabels(labels, serviceLabel), serviceLabel);
  const [first] = candidates;
  if (!first) return undefined;
  // With no label that names it, a pod is known only by all that it has.
  if (![serviceLabel, ...NAMING_KEYS].includes(first[0]))
    return Object.fromEntries(candidates.slice(0, MAX_POD_LABELS));

  const chosen: [string, string][] = [];
  let alsoSelected = neighbours;
  for (const [key, value] of candidates) {
    const rest = alsoSelected.filter((other) => other[key] === value);
    if (chosen.length === 0 || rest.length < alsoSelected.length) chosen.push([key, value]);
    alsoSelected = rest;
  }
  return Object.fromEntries(chosen.slice(0, MAX_POD_LABELS));
}

/** Any text as a team, product, stage or service. Undefined if it has no letter or digit. */
export function toName(text: string): string | undefined {
  if (isName(text)) return text;
  const words = text.toLowerCase().match(/[a-z0-9]+/g);
  return words ? shorten(words.join('-')) : undefined;
}

/** From the selector alone, so that workloads, policies and flows all give a service the same name. */
export function serviceNameOf(selector: Labels, serviceLabel: string): string {
  let name = '';
  for (const [key, value] of ranked(selector, serviceLabel)) {
    const word = ['', 'true'].includes(value) ? key.replace(/^.*\//, '') : value;
    if (word.includes(name)) name = word;
    else if (!name.includes(word)) name += `-${word}`;
  }
  return toName(name) ?? 'service';
}
