import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { isName } from '../../api/service.ts';
import { uniqueBy } from '../../base/collections.ts';
import type { FileFault, PolicyFile, SourceDocument } from '../../base/source.ts';
import { printable, resembles } from '../../base/text.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import { splitDocuments } from '../../base/yaml/parse.ts';
import { DIRECTION_LABEL, GRANT_LABEL } from '../../grant/labels.ts';
import { POLICY_TYPE, policyName } from '../../grant/policies.ts';
import { invalidityOf } from '../../grant/policy-status.ts';
import type { Cilium } from '../cilium.ts';
import { podsIn } from '../pods.ts';
import { CLUSTERWIDE_KIND, readCiliumPolicy } from './cilium-policy.ts';
import { catchAllRule } from './expand.ts';
import { KUBERNETES_POLICY_TYPE, readKubernetesPolicy } from './kubernetes-policy.ts';
import { unite, type Remark, type Rules, type RuleSource } from './policy-rule.ts';
import { rejected } from './rejections.ts';
import { doubtConflictingVersions } from './versions.ts';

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
export function readPolicies(files: readonly PolicyFile[], cilium: Cilium = {}): Policies {
  const parts = doubtConflictingVersions(
    files.flatMap((file) => [
      ...readRewritten(file),
      ...file.documents.flatMap((document) => readDocument(document, cilium, file.doubt) ?? []),
      ...readUnparsedPolicies(file),
    ]),
  );
  const faults = parts.flatMap((part) => part.faults);
  return {
    ...unite(parts),
    documents: parts.flatMap(({ documents }) => documents),
    // A policy under several overlays is read once for each.
    faults: uniqueBy(faults, ({ file, line, message }) => `${file}\n${line}\n${message}`),
    notes: parts.flatMap(({ notes }) => notes),
  };
}

const NOTHING: Policies = { rules: [], isolations: [], documents: [], faults: [], notes: [] };

function readDocument(document: SourceDocument, cilium: Cilium, fileDoubt?: string): Policies | undefined {
  const { value } = document;
  const kind = textAt(value, 'kind') ?? '';
  const namespace = namespaceOfPolicy(value);
  const withFaults = (findings: readonly Finding[], rules?: Rules): Policies => ({
    ...NOTHING,
    ...rules,
    documents: [document],
    faults: findings.map((finding) => findingIn(document, finding)),
  });
  const unread = (findings: readonly Finding[]): Policies =>
    withFaults(
      findings.map((finding) => ({ ...finding, reason: 'Unreadable' })),
      placeholderRules(document, effectsNamedIn(JSON.stringify(value)), namespace),
    );

  const read = readerOf(value, kind);
  if (!read) {
    const message = `is not a policy's kind: write ${CILIUM_KINDS.join(' or ')}`;
    if (isMisspeltPolicy(value, kind)) return unread([{ reason: 'Unreadable', path: ['kind'], message }]);
    if (!kind.endsWith('NetworkPolicy')) return undefined;
    const note = `this ${kind} is passed over: it is not a Cilium or Kubernetes policy that can be read`;
    return { ...NOTHING, notes: [{ document, path: ['kind'], message: note }] };
  }
  const invalidity = invalidityOf(value);
  if (invalidity !== undefined)
    return withFaults([rejected([], `is marked invalid (${printable(invalidity)})`, 'correct it')]);

  const isPlaced = kind === CLUSTERWIDE_KIND || namespace !== undefined;
  const origin: RuleSource =
    isPlaced && fileDoubt === undefined
      ? { document, origin: isRendered(value) ? 'rendered' : 'hand-written' }
      : {
          document,
          origin: 'unread',
          doubt: isPlaced ? 'whether this policy is applied as written' : "this policy's namespace",
        };
  const { faults, rules } = read(origin, cilium, namespace);
  if (!rules)
    return faults.every(({ reason }) => reason === 'RejectedByCilium') ? withFaults(faults) : unread(faults);
  if (fileDoubt !== undefined) return { ...withFaults([], rules), faults: [doubtFault(document, fileDoubt)] };
  if (isPlaced) return withFaults(faults, rules);
  return withFaults([{ reason: 'Unreadable', path: ['metadata'], message: NO_NAMESPACE }], rules);
}

function namespaceOfPolicy(value: unknown): string | undefined {
  const written = textAt(value, 'metadata', 'namespace') ?? '';
  return textAt(value, 'kind') !== CLUSTERWIDE_KIND && isName(written) ? written : undefined;
}

function doubtFault(document: SourceDocument, message: string): LocatedFinding {
  return { ...findingIn(document, { reason: 'Unreadable', path: [], message }), line: 1 };
}

/** A build may give a policy rules that it does not have as written. Kubernetes' own kind cannot deny. */
function readRewritten({ rewritten = [], doubt = '' }: PolicyFile): Policies[] {
  return rewritten.map((document) => {
    const canDeny = textAt(document.value, 'kind') !== KUBERNETES_POLICY_TYPE.kind;
    const effects = EVERY_EFFECT.filter(({ denies }) => canDeny || !denies);
    const rules = placeholderRules(document, effects, namespaceOfPolicy(document.value));
    return { ...NOTHING, ...rules, faults: [doubtFault(document, doubt)] };
  });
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

/** True of no valid manifest: of Cilium's kinds, only the two policies have an `endpointSelector`. */
function isMisspeltPolicy(document: unknown, kind: string): boolean {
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

/** A saved copy of a grant's policy stays in a source when its grant goes, so it must not stand in for one. */
export function withoutRendered(files: readonly PolicyFile[]): readonly PolicyFile[] {
  const isOwn = ({ value }: SourceDocument): boolean => !isRendered(value);
  if (files.every(({ documents }) => documents.every(isOwn))) return files;
  return files.map((file) => ({ ...file, documents: file.documents.filter(isOwn) }));
}

/** A file's faults count only where they hide a policy, or where its text is unknown. */
function readUnparsedPolicies({ path, text, documents, faults }: PolicyFile): Policies[] {
  const [first] = faults;
  if (!first) return [];
  const advice = text.includes('{{') ? ' (for a chart, read the output of helm template)' : '';
  const lost = ({ reason, line, message }: FileFault, code: string): Policies => ({
    ...NOTHING,
    ...placeholderRules({ file: path, value: code, lineOf: () => line }, effectsNamedIn(code)),
    faults: [{ reason, line, message: message + advice, severity: 'error', file: path, path: '', about: [] }],
  });
  // It was too large or could not be opened, or it is no text.
  if (text === '' || text.includes('\0')) return [lost(first, '')];

  const readLines = new Set(documents.map(({ lineOf }) => lineOf([])));
  const policies: Policies[] = [];
  for (const part of splitDocuments(text)) {
    const lines = part.text.replace(/\n$/, '').split('\n');
    const own = faults.find(({ line }) => part.line <= line && line < part.line + lines.length);
    const isRead = !own && lines.some((_, index) => readLines.has(part.line + index));
    const code = lines.filter((line) => !/^\s*#/.test(line)).join('\n');
    if (!isRead && MENTIONS_POLICY.test(code)) policies.push(lost(own ?? first, code));
  }
  return policies;
}

const EVERY_EFFECT = (['egress', 'ingress'] as const).flatMap((direction) =>
  [false, true].map((denies) => ({ direction, denies })),
);

/** What a policy may do, going by the words in its text. With none of them, or an escape that hides one, anything. */
function effectsNamedIn(text: string): typeof EVERY_EFFECT {
  const words = text.toLowerCase();
  const named = EVERY_EFFECT.filter(({ direction, denies }) =>
    words.includes(denies ? `${direction}deny` : direction),
  );
  return named.length === 0 || /\\[xu\r\n]/.test(words) ? EVERY_EFFECT : named;
}

/** Rules in place of a policy that cannot be read: each effect on any traffic, and a default deny. */
function placeholderRules(document: SourceDocument, effects: typeof EVERY_EFFECT, namespace?: string): Rules {
  const origin: RuleSource = { document, origin: 'unread', doubt: 'a policy that cannot be read' };
  const pods = podsIn(namespace);
  return {
    rules: effects.map((effect) => catchAllRule({ ...origin, ...effect }, pods, [])),
    isolations: effects
      .filter(({ denies }) => !denies)
      .map(({ direction }) => ({ ...origin, path: [], direction, pods })),
  };
}
