import * as z from 'zod';
import {
  catalogEntrySchema,
  catalogSpecSchema,
  FORMER_LABELS_FAULT,
  formerLabel,
  ownerLabel,
} from '../../api/catalog.ts';
import { ceilingSpecSchema } from '../../api/ceiling.ts';
import { CROSSPLANE_FIELDS, grantSpecSchema } from '../../api/grant-schema.ts';
import { catalogKind, ceilingKind, grantKind } from '../../api/kinds.ts';
import { REFERENCE_API_VERSIONS } from '../../api/references.ts';
import { ENVIRONMENT_KEYS, environmentIdFields } from '../../api/service.ts';
import { SETTINGS_FILE, type Settings } from '../../api/settings.ts';
import { unique } from '../../base/collections.ts';
import { advice, fieldsOf, unwrap } from '../../base/schema/field.ts';
import { isOptional, textCondition } from '../openapi.ts';
import {
  ENTRY_CHANGES,
  literal,
  matching,
  OWN_FIELDS_CHANGE,
  REFERENTS,
  text,
  variables,
  type PolicyBody,
  type Validation,
} from './cel.ts';

/** One map in a schema. `values` is a CEL list of the maps that a document has at that place. */
interface SchemaMap {
  readonly path: string;
  /** Absent where the author chooses the keys. */
  readonly fields?: Record<string, z.core.$ZodType>;
  readonly values: string;
}

function mapsIn(schema: z.core.$ZodType, path: string, values: string, isRepeated = false): SchemaMap[] {
  const inner = unwrap(schema);
  const inItems = (item: z.core.$ZodType, step: string, items: string): SchemaMap[] => {
    const maps = mapsIn(item, path + step, items, true);
    // The CEL of Kubernetes 1.30 cannot flatten a list.
    if (isRepeated && maps.length > 0) throw new Error(`Admission cannot reach the maps in ${path}${step}.`);
    return maps;
  };
  if (inner instanceof z.ZodArray) return inItems(inner.element, '[]', `(${values} + [dyn([])])[0]`);
  if (inner instanceof z.ZodRecord) {
    const items = `(${values} + [dyn({})]).map(item, item.map(key, item[key] != null, item[key]))[0]`;
    return [{ path, values }, ...inItems(inner.valueType, '.*', items)];
  }
  if (!(inner instanceof z.ZodObject)) return [];
  const fields = fieldsOf(inner);
  const below = Object.entries(fields).flatMap(([name, field]) => {
    const children = `${values}.map(item, has(item.${name}) && item.${name} != null, item.${name})`;
    return mapsIn(field, `${path}.${name}`, children, isRepeated);
  });
  return [{ path, fields, values }, ...below];
}

function keysValidation({ path, fields, values }: SchemaMap, ignored: readonly string[] = []): Validation {
  const known = Object.keys(fields ?? {});
  const isWrong = `${fields ? `!(key in ${literal([...known, ...ignored])}) || ` : ''}item[key] == null`;
  const first = `${values}.map(item, item.filter(key, ${isWrong})).filter(keys, size(keys) > 0)[0][0]`;
  const fault = fields
    ? ` is unknown or empty: correct or remove it (the fields here are ${known.join(', ')})`
    : ' is empty: give it a value, or remove the line';
  return {
    expression: `!${values}.exists(item, item.exists(key, ${isWrong}))`,
    messageExpression: `${literal(`InvalidSpec: ${path && `${path}.`}`)} + ${first} + ${literal(fault)}`,
  };
}

/** Client-side apply turns a null into "remove this field", and only its annotation still shows it. */
function appliedNullValidation(maps: readonly SchemaMap[]): Validation {
  const names = maps.flatMap(({ fields }) =>
    fields
      ? Object.entries(fields).flatMap(([name, field]) => (isOptional(field) ? [name] : []))
      : ['[-a-zA-Z0-9_./]+'],
  );
  const applied =
    "dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')";
  const emptied = `${applied}.find('"spec":.*').find('"(${unique(names).join('|')})":null')`;
  return {
    expression: `${emptied} == ''`,
    messageExpression: text`InvalidSpec: ${`${emptied}.split('"')[1]`} is empty: give it a value, or remove the line`,
  };
}

/** Refuses what the CRD keeps on purpose: fields that are unknown, and optional ones that are null. */
function shapeValidations(spec: z.core.$ZodType, ignoredInSpec: readonly string[] = []): Validation[] {
  const maps = mapsIn(spec, 'spec', '[dyn(object.spec)]');
  return [
    ...maps.map((map) => keysValidation(map, map.path === 'spec' ? ignoredInSpec : [])),
    appliedNullValidation(maps),
  ];
}

/** The CEL twin of grant/rules/references.ts. */
function referencesValidation({ references }: Settings): Validation {
  const refuse = (expression: string, field: string, fault: string): Validation => ({
    expression,
    message: `InvalidSpec: spec.capability.references${field} ${fault}`,
  });
  if (!references) {
    const fault = `is not allowed, because this platform composes no ReferenceGrants: remove it, or ask the platform team to set references in ${SETTINGS_FILE}`;
    return refuse(`size(${REFERENTS}) == 0`, '', fault);
  }
  if (references.apiVersion === REFERENCE_API_VERSIONS[0]) {
    const fault =
      "is missing, and without it every object of that kind in the namespace could be referred to: write the object's name";
    return refuse(`${REFERENTS}.all(to, has(to.name))`, '.to[].name', fault);
  }
  const fault = `cannot be held by a ReferenceGrant of ${references.apiVersion}, which would cover every object of that kind in the namespace: remove the name if you mean that`;
  return refuse(`${REFERENTS}.all(to, !has(to.name))`, '.to[].name', fault);
}

export function grantShapePolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matching(grantKind(settings.apiGroup)),
    matchConditions: [OWN_FIELDS_CHANGE],
    validations: [...shapeValidations(grantSpecSchema, CROSSPLANE_FIELDS), referencesValidation(settings)],
  };
}

/** A misspelt field would make an emergency stop unreadable, which freezes access and does not cut it. */
export function ceilingShapePolicy({ apiGroup }: Settings): PolicyBody {
  return {
    matchConstraints: matching(ceilingKind(apiGroup)),
    matchConditions: variables({ 'spec-changes': 'oldObject == null || object.spec != oldObject.spec' }),
    validations: shapeValidations(ceilingSpecSchema),
  };
}

/** A CRD cannot validate labels, and the function never finds an entry that lacks one of these. */
export function entryShapePolicy(settings: Settings): PolicyBody {
  const labels = ENVIRONMENT_KEYS.map((key) => {
    const schema = environmentIdFields[key];
    const value = `dyn(object.metadata).?labels[?${literal(ownerLabel(key))}].orValue('')`;
    return {
      expression: textCondition(schema, value),
      message: `InvalidSpec: metadata.labels[${ownerLabel(key)}] is missing or not valid: write the ${key}, in ${advice.get(schema)?.write}`,
    };
  });
  const formerKeys = literal(ENVIRONMENT_KEYS.map(formerLabel));
  const all = 'dyn(object.metadata).?labels.orValue({})';
  const faulty = `${formerKeys}.filter(key, !(key in ${all} && ${textCondition(environmentIdFields.team, `${all}[key]`)}))`;
  const former = {
    expression: `!${formerKeys}.exists(key, key in ${all}) || size(${faulty}) == 0`,
    messageExpression: text`InvalidSpec: metadata.labels[${`${faulty}[0]`}] ${literal(FORMER_LABELS_FAULT)}`,
  };
  const root = { path: '', fields: fieldsOf(catalogEntrySchema(settings.apiGroup)), values: '[dyn(object)]' };
  return {
    matchConstraints: matching(catalogKind(settings.apiGroup)),
    matchConditions: [ENTRY_CHANGES],
    validations: [...labels, former, keysValidation(root), ...shapeValidations(catalogSpecSchema)],
  };
}
