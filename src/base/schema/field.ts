import * as z from 'zod';
import { isRecord, type FieldPath } from '../value.ts';

/** How to word a refusal of one field. */
export interface Advice {
  /** Completes "write ...". */
  readonly write: string;
  /** A more exact message for a mistake that people often make. */
  readonly explain?: (value: unknown) => string | undefined;
  /** On a map: the message for an unknown field that people often add. */
  readonly explainField?: (key: string) => string | undefined;
}

/** A check as the API server states it. */
export interface CelRule {
  readonly rule: string;
  readonly message: string;
}

type FieldDocs = Advice & { readonly description: string };

export const advice = z.registry<Advice>();

/** Keyed by zod check. The CRD generator throws on a refinement that is not here. */
export const celTwins = new WeakMap<object, CelRule>();

export function field<T extends z.ZodType>(schema: T, about: FieldDocs): T {
  const described = schema.describe(about.description);
  advice.add(described, about);
  return described;
}

export function textField(maxLength: number, pattern: RegExp, about: FieldDocs): z.ZodString {
  return field(z.string().max(maxLength).regex(pattern), about);
}

interface Refinement<T> {
  readonly holds: (value: T) => boolean;
  readonly cel: string;
  readonly message: string;
  /** On an object: the fields that the rule reads, the first being where a refusal points. */
  readonly reads?: readonly [keyof T & string, ...(keyof T & string)[]];
}

/** A refinement beside its CEL twin. It runs whenever what it reads is valid, so no other fault hides it. */
export function rule<T>({ holds, cel, message, reads }: Refinement<T>): z.core.$ZodCheck<T> {
  const inputsAreValid = ({ value, issues }: z.core.ParsePayload): boolean =>
    reads === undefined
      ? issues.length === 0
      : isRecord(value) && !issues.some((issue) => reads.some((key) => key === issue.path?.[0]));
  const check = z.refine<T>(holds, { error: message, path: reads?.slice(0, 1), when: inputsAreValid });
  celTwins.set(check, { rule: cel, message });
  return check;
}

/** Accepts one of `words` in any letter case, as a pattern that JavaScript and Go read alike. */
export function anyCase(words: readonly string[]): RegExp {
  const spellings = words.map((word) =>
    word.replace(/[A-Z]/g, (letter) => `[${letter}${letter.toLowerCase()}]`),
  );
  return new RegExp(`^(${spellings.join('|')})$`);
}

export function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  const isWrapper =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault;
  return isWrapper ? unwrap(schema.unwrap()) : schema;
}

export function fieldsOf(schema: z.core.$ZodType | undefined): Record<string, z.core.$ZodType> {
  return schema instanceof z.ZodObject ? schema.shape : {};
}

export function schemaAt(root: z.core.$ZodType, [key, ...rest]: FieldPath): z.core.$ZodType | undefined {
  const schema = unwrap(root);
  if (key === undefined) return schema;
  if (schema instanceof z.ZodArray) return schemaAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType, rest);
  const child = fieldsOf(schema)[key];
  return child && schemaAt(child, rest);
}
