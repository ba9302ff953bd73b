import type { Kind } from '../api/kinds.ts';
import type { SourceDocument, SourceFile } from '../base/source.ts';
import { listAt, recordAt, textAt, valueAt } from '../base/value.ts';
import type { Labels } from '../grant/parties/party.ts';
import { labelsAt } from '../network/workloads/read.ts';

/** A status condition, as every controller writes it. */
interface LiveCondition {
  readonly status?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

/** An object's name, in the parts that kubectl takes. */
export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** An object in a cluster. The client parses each one once, as its page arrives. */
export interface LiveObject extends ObjectName {
  readonly apiVersion: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly createdAt?: string;
  readonly isTerminating: boolean;
  readonly labels: Labels;
  readonly annotations: Labels;
  readonly finalizers: readonly string[];
  readonly owners: readonly Partial<Pick<LiveObject, 'apiVersion' | 'kind' | 'uid'>>[];
  /** By type. */
  readonly conditions: Readonly<Record<string, LiveCondition | undefined>>;
  /** All of it, for the readers that files share: `evaluate`, `readCeiling`, policies and workloads. */
  readonly value: unknown;
}

/** Why one or more requests failed. */
export interface ReadFailure {
  readonly message: string;
  /** The API server answered one of them with HTTP 403. */
  readonly isForbidden: boolean;
}

/** What a cluster answered, or why it did not. A kind that it does not serve has no items and no failure. */
export interface ListResult<T = LiveObject> {
  readonly items: readonly T[];
  readonly failure?: ReadFailure;
  readonly isServed?: boolean;
}

/** Never throws: a field of the wrong type counts as absent. The readers built on it keep to that too. */
export function parseObject(item: unknown, { apiVersion, kind }: Kind): LiveObject {
  // `managedFields` is large, and nothing reads it.
  const metadata = { ...recordAt(item, 'metadata') };
  delete metadata.managedFields;
  // A list of a built-in kind leaves the kind out of its items.
  const value = { apiVersion, kind, ...recordAt(item), metadata };
  return {
    ...objectNameOf(value),
    apiVersion,
    uid: textAt(metadata, 'uid'),
    resourceVersion: textAt(metadata, 'resourceVersion'),
    generation: numberAt(metadata, 'generation'),
    createdAt: textAt(metadata, 'creationTimestamp'),
    isTerminating: textAt(metadata, 'deletionTimestamp') !== undefined,
    labels: labelsAt(metadata, 'labels'),
    annotations: labelsAt(metadata, 'annotations'),
    finalizers: listAt(metadata, 'finalizers').filter((name) => typeof name === 'string'),
    owners: listAt(metadata, 'ownerReferences').map((owner) => ({
      apiVersion: textAt(owner, 'apiVersion'),
      kind: textAt(owner, 'kind'),
      uid: textAt(owner, 'uid'),
    })),
    // Of two with one type, the first counts.
    conditions: Object.fromEntries(listAt(value, 'status', 'conditions').map(parseCondition).reverse()),
    value,
  };
}

function parseCondition(condition: unknown): [type: string, LiveCondition] {
  const [type = '', status, reason, message] = ['type', 'status', 'reason', 'message'].map((key) =>
    textAt(condition, key),
  );
  return [type, { status, reason, message, observedGeneration: numberAt(condition, 'observedGeneration') }];
}

function numberAt(document: unknown, key: string): number | undefined {
  const value = valueAt(document, key);
  return typeof value === 'number' ? value : undefined;
}

export function objectNameOf(manifest: unknown): ObjectName {
  return {
    kind: textAt(manifest, 'kind') ?? '',
    name: textAt(manifest, 'metadata', 'name') ?? '',
    namespace: textAt(manifest, 'metadata', 'namespace'),
  };
}

/** Such as `CiliumNetworkPolicy/alpha-shop-dev/default-deny`. */
export function formatId({ kind, namespace, name }: ObjectName): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** What follows a kubectl verb to name the object. */
export function kubectlName({ kind, namespace, name }: ObjectName): string {
  return `${kind.toLowerCase()} ${name}${namespace ? ` -n ${namespace}` : ''}`;
}

export function howToRemoveFinalizers(object: ObjectName): string {
  return `run kubectl patch ${kubectlName(object)} --type merge -p '{"metadata":{"finalizers":null}}'`;
}

/** A live object has no lines, so every field is on line 0. */
export function liveDocument(object: LiveObject): SourceDocument {
  return { file: formatId(object), value: object.value, lineOf: () => 0 };
}

export function liveFiles(objects: readonly LiveObject[]): SourceFile[] {
  return objects
    .map(liveDocument)
    .map((document) => ({ path: document.file, text: '', faults: [], documents: [document] }));
}

export function failureOf(results: readonly Pick<ListResult, 'failure'>[]): ReadFailure | undefined {
  const failures = results.flatMap(({ failure }) => failure ?? []);
  if (failures.length === 0) return undefined;
  return {
    message: failures.map(({ message }) => message).join('; '),
    isForbidden: failures.some(({ isForbidden }) => isForbidden),
  };
}

export function withoutItems<T>(result: ListResult<T>, removed: readonly T[]): ListResult<T> {
  const gone = new Set(removed);
  return { ...result, items: result.items.filter((item) => !gone.has(item)) };
}
