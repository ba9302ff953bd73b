import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { isName } from '../../api/service.ts';
import type { FileFault, PolicyFile, SourceDocument } from '../../base/source.ts';
import { printable, resembles } from '../../base/text.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import { DIRECTION_LABEL, GRANT_LABEL } from '../../grant/labels.ts';
import { POLICY_TYPE, policyName } from '../../grant/policies.ts';
import { invalidityOf } from '../../grant/policy-status.ts';
import { ANY_PODS, podsIn } from '../pods.ts';
import { CLUSTERWIDE_KIND, readCiliumPolicy } from './cilium-policy.ts';
import { KUBERNETES_POLICY_TYPE, readKubernetesPolicy } from './kubernetes-policy.ts';
import { between, EVERY_PORT, unite, type RuleSource, type Remark, type Rules } from './policy-rule.ts';
import { rejected } from './rejections.ts';
import { doubtRivalVersions } from './versions.ts';

const CILIUM_KINDS = [POLICY_TYPE.kind, CLUSTERWIDE_KIND];
const MENTIONS_POLICY = /\bkind["']?\s*:\s*["']?\w*NetworkPolicy|\bendpointSelector\b/;
const NO_NAMESPACE =
  'has no namespace: write it here, or name the source as NAMESPACE=PATH (import also takes --namespace)';

export interface Policies extends Rules {
  /** The documents that are network policies. */
  readonly documents: readonly SourceDocument[];
  /** Policies that cannot be read, or that Cilium rejects. */
  readonly faults: readonly LocatedFinding[];
  /** One for each policy of a kind that is passed over. */
  readonly notes: readonly Remark[];
}

/** The network policies among manifests. One that cannot be read leaves a doubt on all that it could affect. */
export function readPolicies(files: readonly PolicyFile[]): Policies {
  const parts = doubtRivalVersions(
    files.flatMap((file) => [
      ...file.documents.flatMap((document) => readDocument(document, file.doubt) ?? []),
      ...readLostPolicies(file),
    ]),
  );
  return {
    ...unite(parts),
    documents: parts.flatMap(({ documents }) => documents),
    // A policy under several overlays is read once for each.
    faults: [
      ...new Map(parts.flatMap(({ faults }) => faults).map((each) => [placeOfFault(each), each])).values(),
    ],
    notes: parts.flatMap(({ notes }) => notes),
  };
}

function placeOfFault({ file, line, message }: LocatedFinding): string {
  return [file, line, message].join('\n');
}

const NOTHING: Policies = { rules: [], isolations: [], documents: [], faults: [], notes: [] };

function readDocument(document: SourceDocument, fileDoubt?: string): Policies | undefined {
  const { value } = document;
  const kind = textAt(value, 'kind') ?? '';
  const written = textAt(value, 'metadata', 'namespace') ?? '';
  const namespace = kind !== CLUSTERWIDE_KIND && isName(written) ? written : undefined;
  const faulty = (findings: readonly Finding[], rules?: Rules): Policies => ({
    ...NOTHING,
    ...rules,
    documents: [document],
    faults: findings.map((finding) => findingIn(document, finding)),
  });
  const unread = (findings: readonly Finding[]): Policies =>
    faulty(
      findings.map((finding) => ({ ...finding, reason: 'Unreadable' })),
      standIn(document, JSON.stringify(value), namespace),
    );

  const read = readerOf(value, kind);
  if (!read) {
    const message = `is not a policy's kind: write ${CILIUM_KINDS.join(' or ')}`;
    if (isMeantAsPolicy(value, kind)) return unread([{ reason: 'Unreadable', path: ['kind'], message }]);
    if (!kind.endsWith('NetworkPolicy')) return undefined;
    const note = `this ${kind} is passed over: it is not a Cilium or Kubernetes policy that can be read`;
    return { ...NOTHING, notes: [{ document, path: ['kind'], message: note }] };
  }
  const invalidity = invalidityOf(value);
  if (invalidity !== undefined)
    return faulty([rejected([], `is marked invalid (${printable(invalidity)})`, 'correct it')]);

  const isPlaced = kind === CLUSTERWIDE_KIND || namespace !== undefined;
  const origin: RuleSource =
    isPlaced && fileDoubt === undefined
      ? { document, origin: isRendered(value) ? 'rendered' : 'hand-written' }
      : {
          document,
          origin: 'unread',
          doubt: isPlaced ? 'whether this policy is applied as written' : "this policy's namespace",
        };
  const result = read(origin, namespace);
  if (Array.isArray(result))
    return result.every(({ reason }) => reason === 'RejectedByCilium') ? faulty(result) : unread(result);
  if (fileDoubt !== undefined) {
    const fault = { ...findingIn(document, { reason: 'Unreadable', path: [], message: fileDoubt }), line: 1 };
    return { ...faulty([], result), faults: [fault] };
  }
  return faulty(
    isPlaced ? [] : [{ reason: 'Unreadable', path: ['metadata'], message: NO_NAMESPACE }],
    result,
  );
}

function readerOf(value: unknown, kind: string): typeof readCiliumPolicy | undefined {
  if (CILIUM_KINDS.includes(kind)) return readCiliumPolicy;
  // Calico and Antrea have a kind of the same name.
  const isKubernetes =
    kind === KUBERNETES_POLICY_TYPE.kind &&
    (textAt(value, 'apiVersion')?.startsWith('networking.k8s.io/') ?? true) &&
    (valueAt(value, 'spec') ?? textAt(value, 'metadata', 'name')) !== undefined;
  return isKubernetes ? readKubernetesPolicy : undefined;
}

/** No valid manifest passes this: of Cilium's kinds, only the two policies have an `endpointSelector`. */
function isMeantAsPolicy(document: unknown, kind: string): boolean {
  const specs = [valueAt(document, 'spec'), ...listAt(document, 'specs')];
  if (specs.every((spec) => valueAt(spec, 'endpointSelector') === undefined)) return false;
  if (kind === '') return true;
  const isCiliums = textAt(document, 'apiVersion')?.startsWith('cilium.io/') ?? true;
  return isCiliums && CILIUM_KINDS.some((meant) => resembles(kind, meant));
}

/** The labels alone would also pass a renamed copy, which is somebody's own policy. */
export function isRendered(policy: unknown): boolean {
  const label = (key: string): string => textAt(policy, 'metadata', 'labels', key) ?? '';
  return textAt(policy, 'metadata', 'name') === policyName(label(GRANT_LABEL), label(DIRECTION_LABEL));
}

/** The faults of a file count only where they cost a policy, or where nothing is known of its text. */
function readLostPolicies({ path, text, documents, faults }: PolicyFile): Policies[] {
  const [first] = faults;
  if (!first) return [];
  const located = (fault: FileFault): LocatedFinding => {
    const advice = text.includes('{{') ? ' (for a chart, read the output of helm template)' : '';
    return { ...fault, message: fault.message + advice, severity: 'error', file: path, path: '', about: [] };
  };
  const readLines = new Set(documents.map(({ lineOf }) => lineOf([])));
  let end = 1;
  return text.split(/^(?=---)/m).flatMap((part) => {
    const start = end;
    const lines = part.replace(/\n$/, '').split('\n');
    end += lines.length;
    const own = faults.find(({ line }) => start <= line && line < end);
    const isRead = !own && lines.some((_, index) => readLines.has(start + index));
    const code = lines.filter((line) => !/^\s*#/.test(line)).join('\n');
    if (text !== '' && (isRead || !MENTIONS_POLICY.test(code))) return [];

    const fault = own ?? first;
    const document = { file: path, value: undefined, lineOf: () => fault.line };
    return [{ ...NOTHING, ...standIn(document, code), faults: [located(fault)] }];
  });
}

/** What a policy that cannot be read may do, going by the words in it: allow, deny, and turn default deny on. */
function standIn(document: SourceDocument, text: string, namespace?: string): Rules {
  const origin: RuleSource = { document, origin: 'unread', doubt: 'a policy that cannot be read' };
  const pods = podsIn(namespace);
  const at = { peer: [], port: [], http: [] };
  const mentions = (word: string): boolean => text.toLowerCase().includes(word);
  const directions = (['egress', 'ingress'] as const).filter(
    (direction) => text === '' || mentions(direction),
  );
  return {
    rules: directions.flatMap((direction) =>
      (mentions(`${direction}deny`) ? [false, true] : [false]).map((denies) => ({
        ...origin,
        ...between(direction, pods, ANY_PODS),
        at,
        denies,
        ports: EVERY_PORT,
      })),
    ),
    isolations: directions.map((direction) => ({ ...origin, path: [], direction, pods })),
  };
}
