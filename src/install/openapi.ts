import * as z from 'zod';
import { advice, celTwins, fieldsOf, unwrap, type CelRule } from '../base/schema/field.ts';
import { labelKey } from '../base/schema/metadata.ts';

type OpenApi = Record<string, unknown>;

interface OpenApiOptions {
  /**
   * Keep unknown and null fields for admission to refuse. Pruned, `htpp:` would open the whole port and
   * an empty `expiresAt:` would mean forever.
   */
  readonly keepMistakes: boolean;
}

const EXPRESSIBLE_CHECKS = [
  'min_length',
  'max_length',
  'greater_than',
  'less_than',
  'string_format',
  'number_format',
];
const COPIED_KEYWORDS = [
  'type',
  'enum',
  'pattern',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'maxProperties',
];
// The API server reports a failed pattern by printing it, which is unreadable past this length.
const LONGEST_READABLE_PATTERN = 60;

/** A zod schema as a structural CRD schema. Throws on whatever a CRD cannot express. */
export function toOpenApi(outer: z.core.$ZodType, options: OpenApiOptions): OpenApi {
  const schema = unwrap(outer);
  const description = z.globalRegistry.get(outer)?.description ?? z.globalRegistry.get(schema)?.description;
  const keywords = ownKeywords(schema);
  const checks = [...patternAdvice(schema, keywords.pattern), ...keyRules(schema), ...refinements(schema)];
  const rules = checks.map(({ rule, message }) => ({ rule, message: `InvalidSpec: ${message}` }));
  return {
    description,
    ...keywords,
    ...children(schema, options),
    'x-kubernetes-validations': rules.length > 0 ? rules : undefined,
  };
}

function ownKeywords(schema: z.core.$ZodType): OpenApi {
  const known = [z.ZodObject, z.ZodRecord, z.ZodArray, z.ZodString, z.ZodNumber, z.ZodBoolean, z.ZodEnum];
  if (!known.some((type) => schema instanceof type)) {
    throw new Error(`A CRD cannot express the zod type "${schema._zod.def.type}".`);
  }
  const converted = Object.entries(z.toJSONSchema(schema, { io: 'input' }));
  if (converted.some(([keyword]) => keyword === 'allOf' || keyword.startsWith('exclusive'))) {
    throw new Error('The CRD generator takes one pattern a field, and inclusive bounds only.');
  }
  if (schema instanceof z.ZodRecord && !converted.some(([keyword]) => keyword === 'maxProperties')) {
    throw new Error('The API server prices rules by the size of a map: give the record a maxProperties.');
  }
  return Object.fromEntries(converted.filter(([keyword]) => COPIED_KEYWORDS.includes(keyword)));
}

function children(schema: z.core.$ZodType, options: OpenApiOptions): OpenApi {
  if (schema instanceof z.ZodArray) return { items: toOpenApi(schema.element, options) };
  if (schema instanceof z.ZodRecord) {
    const nullable = options.keepMistakes ? true : undefined;
    return { additionalProperties: { ...toOpenApi(schema.valueType, options), nullable } };
  }
  if (!(schema instanceof z.ZodObject)) return {};

  const fields = Object.entries(fieldsOf(schema));
  const required = fields.filter(([, field]) => !isOptional(field)).map(([name]) => name);
  const properties = fields.map(([name, field]) => {
    const nullable = options.keepMistakes && isOptional(field) ? true : undefined;
    return [name, { ...toOpenApi(field, options), nullable }] as const;
  });
  return {
    required: required.length > 0 ? required : undefined,
    properties: Object.fromEntries(properties),
    'x-kubernetes-preserve-unknown-fields': options.keepMistakes ? true : undefined,
  };
}

export function isOptional(schema: z.core.$ZodType): boolean {
  return z.safeParse(schema, undefined).success;
}

function refinements(schema: z.core.$ZodType): CelRule[] {
  return (schema._zod.def.checks ?? []).flatMap((check) => {
    const kind = check._zod.def.check;
    if (EXPRESSIBLE_CHECKS.includes(kind)) return [];
    const twin = celTwins.get(check);
    if (!twin) throw new Error(`A "${kind}" check has no CEL twin: write it with rule().`);
    return [twin];
  });
}

/** A CRD has no keyword for the keys of a map. */
function keyRules(schema: z.core.$ZodType): CelRule[] {
  if (!(schema instanceof z.ZodRecord)) return [];
  const write = advice.get(schema.keyType)?.write ?? 'a label key, such as app or app.kubernetes.io/name';
  const rule = `self.all(key, ${textCondition(schema.keyType, 'key')})`;
  return [{ rule, message: `has a key that is not valid: write ${write}` }];
}

/** CEL that holds when the string `value` fits `schema`. */
export function textCondition(schema: z.core.$ZodType, value: string): string {
  const { pattern, maxLength } = ownKeywords(schema) as { pattern: string; maxLength?: number };
  // The lookahead that bounds a label's prefix is more than Go can compile.
  if (schema === labelKey)
    return `${value}.matches(r'^([^/]{1,253}/)?[^/]*$') && ${matches(value, pattern.replace(/\(\?=.*?\)/, ''))}`;
  return (maxLength === undefined ? '' : `size(${value}) <= ${maxLength} && `) + matches(value, pattern);
}

function matches(value: string, pattern: string): string {
  if (/\(\?[=!<]|\\[1-9]/.test(pattern)) throw new Error(`Go cannot compile the pattern ${pattern}.`);
  return `${value}.matches(r'${pattern}')`;
}

function patternAdvice(schema: z.core.$ZodType, pattern: unknown): CelRule[] {
  if (typeof pattern !== 'string') return [];
  const rule = matches('self', pattern);
  const write = advice.get(schema)?.write;
  if (write === undefined || pattern.length <= LONGEST_READABLE_PATTERN) return [];
  return [{ rule, message: `write ${write}` }];
}
