import { isDeepStrictEqual } from 'node:util';
import { RE2JS } from 're2js';
import type { SourceFile } from '../../base/source.ts';
import { isRecord, listAt, recordAt, textAt, valueAt } from '../../base/value.ts';
import { parseFile } from '../../base/yaml/parse.ts';
import { checkReserved } from '../../grant/rules/reserved.ts';
import { annotationsForbiddenOn, findForbiddenAnnotations } from '../annotations.ts';
import { OUR_KINDS } from '../kinds.ts';

/** Opens what an item of a kustomization names. */
export interface ReferencedFiles {
  /** Undefined for a file that cannot be read. */
  readonly read: (entry: unknown) => unknown[] | undefined;
  readonly componentMayChange: (entry: unknown, kind: string) => boolean;
}

/** The keys that we follow, and those that touch nothing of a grant, ceiling, entry or policy. */
const HARMLESS_KEYS = [
  'kind',
  'bases',
  'namespace',
  'images',
  'replicas',
  'sortOptions',
  'buildMetadata',
  'helmGlobals',
  'configMapGenerator',
  'secretGenerator',
  'generatorOptions',
];
const SELECTOR_KEYS = [
  'group',
  'version',
  'kind',
  'name',
  'namespace',
  'labelSelector',
  'annotationSelector',
];

/** An allow-list: a key that is not known here may change anything. */
export function transformMayChange(
  key: string,
  item: unknown,
  kind: string,
  files: ReferencedFiles,
): boolean {
  if (HARMLESS_KEYS.includes(key) || (item ?? '') === '' || isDeepStrictEqual(item, [])) return false;
  switch (key) {
    case 'namePrefix':
    case 'nameSuffix':
      // A policy does the same under any name. A renamed grant escapes a stop that names it.
      return OUR_KINDS.includes(kind);
    case 'commonAnnotations':
      return metadataMayChange({ annotations: item }, kind);
    case 'commonLabels':
      return labelsMayChange({ pairs: item, includeSelectors: true }, kind);
    case 'labels':
      return labelsMayChange(item, kind);
    case 'patchesStrategicMerge':
      return patchMayChange(/[\n{]/.test(textAt(item) ?? '') ? { patch: item } : { path: item }, kind, files);
    case 'patches':
    case 'patchesJson6902':
      return patchMayChange(item, kind, files);
    case 'replacements': {
      const replacements = hasOnly(item, ['path']) ? files.read(valueAt(item, 'path')) : [item];
      return replacements?.some((replacement) => replacementMayChange(replacement, kind)) ?? true;
    }
    case 'configurations':
      return files.read(item)?.some((config) => configurationMayChange(config, kind)) ?? true;
    case 'components':
      return files.componentMayChange(item, kind);
    default:
      return true;
  }
}

/** The reserved keys steer Crossplane, or say who owns a catalog entry. */
function metadataMayChange(metadata: object, kind: string): boolean {
  if (OUR_KINDS.includes(kind) && checkReserved({ metadata }).length > 0) return true;
  return findForbiddenAnnotations(metadata, annotationsForbiddenOn(kind)).length > 0;
}

/** Kustomize knows the selectors of Kubernetes' own NetworkPolicy, and none of a custom resource. */
function labelsMayChange(labels: unknown, kind: string): boolean {
  return (
    !hasOnly(labels, ['pairs', 'includeSelectors', 'includeTemplates', 'fields']) ||
    metadataMayChange({ labels: valueAt(labels, 'pairs') }, kind) ||
    (kind === 'NetworkPolicy' && Boolean(valueAt(labels, 'includeSelectors'))) ||
    listAt(labels, 'fields').some((field) => fieldMayChange(field, kind))
  );
}

function patchMayChange(item: unknown, kind: string, files: ReferencedFiles): boolean {
  if (!hasOnly(item, ['path', 'patch', 'target', 'options'])) return true;
  const { path, patch, target, options } = recordAt(item);
  const bodies = path ? files.read(path) : valuesIn(parseFile('', Buffer.from(textAt(patch) ?? '')));
  // Kustomize's internal annotations let a patch match an object of another kind.
  if (!bodies || JSON.stringify(bodies).includes('internal.config.kubernetes.io/')) return true;
  if (Object.entries(recordAt(options)).some(([key, isOn]) => isOn && key !== 'allowNameChange')) return true;
  if (!target) return bodies.some((body) => (textAt(body, 'kind') ?? kind) === kind);
  // The path of a JSON patch starts after its first slash.
  return (
    maySelect(target, kind) || bodies.some((body) => setsKind(textAt(body, 'path')?.replace(/^[^/]*/, '')))
  );
}

/** Flux repositories often have one that only tells Kustomize where a HelmRelease names a ConfigMap. */
function configurationMayChange(config: unknown, kind: string): boolean {
  const fields = listAt(config, 'nameReference').flatMap((reference) => listAt(reference, 'fieldSpecs'));
  return (
    !hasOnly(config, ['nameReference']) ||
    !listAt(config, 'nameReference').every((each) =>
      hasOnly(each, ['group', 'version', 'kind', 'fieldSpecs']),
    ) ||
    fields.some((field) => fieldMayChange(field, kind))
  );
}

function fieldMayChange(field: unknown, kind: string): boolean {
  return (
    !hasOnly(field, ['group', 'version', 'kind', 'path', 'create']) ||
    ['', kind].includes(textAt(field, 'kind') ?? '') ||
    setsKind(textAt(field, 'path'))
  );
}

function replacementMayChange(replacement: unknown, kind: string): boolean {
  return (
    !hasOnly(replacement, ['source', 'sourceValue', 'targets']) ||
    listAt(replacement, 'targets').some(
      (target) =>
        !hasOnly(target, ['select', 'reject', 'fieldPaths', 'options']) ||
        maySelect(valueAt(target, 'select'), kind) ||
        listAt(target, 'fieldPaths').some((path) => setsKind(textAt(path))),
    )
  );
}

/** A selector's kind is a regular expression. The groups of grants and of policies all have a dot. */
function maySelect(selector: unknown, kind: string): boolean {
  if (!hasOnly(selector, SELECTOR_KEYS)) return true;
  if (/^\w+$/.test(textAt(selector, 'group') ?? '')) return false;
  const pattern = textAt(selector, 'kind');
  try {
    return !pattern || RE2JS.compile(`^(?:${pattern})$`).matcher(kind).find();
  } catch {
    return true;
  }
}

/** Writing to this field path could turn any object into a grant, a policy, or a list of them. */
function setsKind(path: string | undefined): boolean {
  return path !== undefined && /^\W*($|kind\b|items\b)/.test(path);
}

/** Each document, or each item of one that is a list. Undefined for a file that cannot be read. */
export function valuesIn({ documents, faults }: SourceFile): unknown[] | undefined {
  return faults.length > 0 ? undefined : documents.flatMap(({ value }) => value);
}

/** Kustomize matches keys in any case, so an unknown one may stand for one that we look at. */
function hasOnly(value: unknown, keys: readonly string[]): boolean {
  return isRecord(value) && Object.keys(value).every((key) => keys.includes(key));
}
