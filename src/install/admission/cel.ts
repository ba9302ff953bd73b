import { CROSSPLANE_FIELDS } from '../../api/grant-schema.ts';
import type { Kind } from '../../api/kinds.ts';
import { MAX_NAME_LENGTH } from '../../base/schema/metadata.ts';
import { HASH_DIGITS, KEPT_BEFORE_HASH, PLACEHOLDER } from '../../grant/parties/naming.ts';

export interface Variable {
  readonly name: string;
  readonly expression: string;
}

export interface Validation {
  readonly expression: string;
  readonly message?: string;
  readonly messageExpression?: string;
}

/** The parts that a native policy and a Kyverno one have in common. */
export interface PolicyBody {
  readonly matchConstraints: { readonly resourceRules: readonly object[] };
  readonly matchConditions?: readonly Variable[];
  readonly variables?: readonly Variable[];
  readonly validations: readonly Validation[];
}

export function literal(value: string | readonly string[]): string {
  if (typeof value !== 'string') return `[${value.map(literal).join(', ')}]`;
  return `'${value.replace(/['\\]/g, '\\$&')}'`;
}

/** A CEL string expression: the template's own text is literal, and each `${}` is a CEL expression. */
export function text(parts: TemplateStringsArray, ...expressions: string[]): string {
  const pieces = parts.flatMap((part, index) => [part && literal(part), expressions[index]]);
  return pieces.filter(Boolean).join(' + ');
}

export function variables(expressions: Record<string, string>): Variable[] {
  return Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
}

/** Some of a party's coordinates, with slashes between. */
export function joined(value: string, keys: readonly string[]): string {
  return keys.map((key) => `string(${value}.${key})`).join(" + '/' + ");
}

/** `fillTemplate`, for the CEL value `id`. */
export function fillTemplateInCel(template: string, id: string): string {
  const pieces = template
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 === 1 ? `string(${id}.${piece})` : piece && literal(piece)));
  return pieces.filter(Boolean).join(' + ');
}

/** `shorten`, given an expression for the hash of `full`. The one-item list stands in for a binding. */
export function shortenInCel(name: string, hash = `sha256(full).substring(0, ${HASH_DIGITS})`): string {
  return `[${name}].map(full, size(full) <= ${MAX_NAME_LENGTH} ? full : full.substring(0, ${KEPT_BEFORE_HASH}) + '-' + ${hash})[0]`;
}

/** Requests in the kind's other versions match too. Kyverno cannot resolve `*` for a version. */
export function matching(kind: Kind, operations = ['CREATE', 'UPDATE']) {
  const [group, version] = kind.apiVersion.split('/');
  return {
    matchPolicy: 'Equivalent',
    resourceRules: [{ apiGroups: [group], apiVersions: [version], operations, resources: [kind.plural] }],
  };
}

/** How a DELETE treats dependents. */
export const PROPAGATION =
  "(request.options == null ? 'Background' : request.options.?orphanDependents.orValue(false) == true ? 'Orphan' :\n" +
  "request.options.?propagationPolicy.orValue('Background'))";

/** What a grant lets others refer to. */
export const REFERENTS = 'dyn(object.spec.capability).?references.?to.orValue([])';

/** Whether two maps differ in any key but the `ignored` ones. */
export function differ(left: string, right: string, ignored: readonly string[]): string {
  const oneWay = (from: string, to: string): string =>
    `dyn(${from}).exists(key, !(key in ${literal(ignored)}) && !(key in dyn(${to}) && dyn(${to})[key] == dyn(${from})[key]))`;
  return `${oneWay(left, right)} ||\n${oneWay(right, left)}`;
}

/** False for bookkeeping, so a grant that would be refused today can still lose its finalizer and go. */
export const OWN_FIELDS_CHANGE: Variable = {
  name: 'own-fields-change',
  // On a create, Kyverno has an empty old object where the API server has none.
  expression: `oldObject == null || !has(oldObject.spec) ||\n${differ('object.spec', 'oldObject.spec', CROSSPLANE_FIELDS)}`,
};

/** The same for a catalog entry, whose labels name the namespace's owner. */
export const ENTRY_CHANGES: Variable = {
  name: 'entry-changes',
  expression: `oldObject == null || dyn(object.metadata).?labels != dyn(oldObject.metadata).?labels ||\n${differ('object', 'oldObject', ['metadata'])}`,
};
