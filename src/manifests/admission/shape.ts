import * as z from 'zod';
import { CEILING_PLURAL, ceilingSpecSchema } from '../../api/ceiling.ts';
import { CROSSPLANE_FIELDS, grantSpecSchema, VERSION } from '../../api/grant-schema.ts';
import type { Settings } from '../../api/settings.ts';
import { fieldsOf, unwrap } from '../../schema/field.ts';
import { isOptional } from '../openapi.ts';
import {
  literal,
  matching,
  matchingGrants,
  OWN_FIELDS_CHANGE,
  text,
  variables,
  type PolicyBody,
  type Validation,
} from './cel.ts';

/** Every map in a schema. `values` is a CEL list of the maps that a document has at that place. */
interface Place {
  readonly path: string;
  readonly fields: Record<string, z.core.$ZodType>;
  readonly values: string;
}

function placesIn(schema: z.core.$ZodType, path: string, value: string, isPresent: string[]): Place[] {
  const inner = unwrap(schema);
  const whenPresent = (list: string): string =>
    isPresent.length > 0 ? `(${isPresent.join(' && ')} ? ${list} : [])` : list;
  if (inner instanceof z.ZodArray) {
    const fields = fieldsOf(unwrap(inner.element));
    if (Object.values(fields).some((field) => placesIn(field, '', '', []).length > 0)) {
      throw new Error('The admission generator does not look for maps inside the items of a list.');
    }
    return Object.keys(fields).length > 0 ? [{ path: `${path}[]`, fields, values: whenPresent(value) }] : [];
  }
  if (!(inner instanceof z.ZodObject)) return [];
  const fields = fieldsOf(inner);
  const below = Object.entries(fields).flatMap(([name, field]) => {
    const child = `${value}.${name}`;
    const guards = isOptional(field) ? [`has(${child})`, `${child} != null`] : [];
    return placesIn(field, `${path}.${name}`, child, [...isPresent, ...guards]);
  });
  return [{ path, fields, values: whenPresent(`[${value}]`) }, ...below];
}

/** Refuses what the CRD keeps on purpose: fields that are unknown, and optional ones that are null. */
function shapeValidations(spec: z.core.$ZodType, ignoredInSpec: readonly string[]): Validation[] {
  const places = placesIn(spec, 'spec', 'dyn(object.spec)', []);
  const perPlace = places.map(({ path, fields, values }) => {
    const known = Object.keys(fields);
    const allowed = literal(path === 'spec' ? [...known, ...ignoredInSpec] : known);
    const isWrong = `!(key in ${allowed}) || item[key] == null`;
    const first = `${values}.map(item, item.filter(key, ${isWrong})).filter(keys, size(keys) > 0)[0][0]`;
    return {
      expression: `!${values}.exists(item, item.exists(key, ${isWrong}))`,
      messageExpression: `${literal(`InvalidSpec: ${path}.`)} + ${first} + ${literal(` is unknown or empty: correct or remove it (the fields here are ${known.join(', ')})`)}`,
    };
  });

  // Client-side apply turns a null into "remove this field", and only its annotation still shows it.
  const optional = places.flatMap(({ fields }) =>
    Object.entries(fields).flatMap(([name, field]) => (isOptional(field) ? [name] : [])),
  );
  const applied =
    "dyn(object.metadata).?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')";
  const emptied = `${literal(optional)}.filter(key, ${applied}.contains('"' + key + '":null'))`;
  return [
    ...perPlace,
    {
      expression: `size(${emptied}) == 0`,
      messageExpression: text`InvalidSpec: ${`${emptied}[0]`} is empty: give it a value, or remove the line`,
    },
  ];
}

export function grantShapePolicy(settings: Settings): PolicyBody {
  return {
    matchConstraints: matchingGrants(settings),
    matchConditions: [OWN_FIELDS_CHANGE],
    validations: shapeValidations(grantSpecSchema, CROSSPLANE_FIELDS),
  };
}

/** A misspelt field would make an emergency stop unreadable, which freezes access and does not cut it. */
export function ceilingShapePolicy({ apiGroup }: Settings): PolicyBody {
  return {
    matchConstraints: matching(`${apiGroup}/${VERSION}`, CEILING_PLURAL),
    matchConditions: variables({ 'spec-changes': 'oldObject == null || object.spec != oldObject.spec' }),
    validations: shapeValidations(ceilingSpecSchema, []),
  };
}
