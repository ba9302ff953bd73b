import * as z from 'zod';
import { groupBy } from '../collections.ts';
import { count, nearest, quote, truncate } from '../text.ts';
import { formatPath, isRecord, valueAt, type FieldPath } from '../value.ts';
import { advice, fieldsOf, schemaAt, unwrap } from './field.ts';

/** One field that breaks its schema. */
interface Invalid {
  readonly reason: 'InvalidSpec';
  readonly path: FieldPath;
  readonly message: string;
}

export type Parsed<T> =
  { readonly ok: true; readonly value: T } | { readonly ok: false; readonly findings: readonly Invalid[] };

/** Checks a document against a schema and words every fault for its author. */
export function validate<T extends z.ZodType>(schema: T, document: unknown): Parsed<z.output<T>> {
  const result = schema.safeParse(document);
  if (result.success) return { ok: true, value: result.data };

  // One value can fail several checks: report only the first.
  const findings = result.error.issues.flatMap((issue) => toFindings(schema, document, issue));
  const byField = groupBy(findings, ({ path }) => JSON.stringify(path));
  return { ok: false, findings: [...byField.values()].map(([first]) => first) };
}

export function invalid(path: FieldPath, message: string): Invalid {
  return { reason: 'InvalidSpec', path, message };
}

function toFindings(root: z.ZodType, document: unknown, issue: z.core.$ZodIssue): Invalid[] {
  const path = issue.path.map((key) => (typeof key === 'number' ? key : String(key)));
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => invalid([...path, key], explainUnknownField(root, path, key)));
  }
  if (issue.code === 'invalid_key') {
    const map = schemaAt(root, path.slice(0, -1));
    const write = map instanceof z.ZodRecord ? advice.get(map.keyType)?.write : undefined;
    return [invalid(path, `is not a valid key: write ${write ?? 'a name such as team or example.com/team'}`)];
  }
  const value = valueAt(document, ...path);
  if (typeof value === 'string' && /^[“”„‘’]/.test(value))
    return [invalid(path, `${quote(value)} has curly quotes, which YAML takes for text: type straight ones`)];
  const schema = schemaAt(root, path);
  const misplaced = schema instanceof z.ZodString ? findMisplaced(root, path, value) : [];
  if (misplaced.length > 0) return misplaced;
  const about = schema && advice.get(schema);
  const exact = about?.explain?.(value);
  if (exact !== undefined) return [invalid(path, exact)];
  if (issue.code === 'custom') return [invalid(path, issue.message)];
  return [invalid(path, explainValue(value, schema, about?.write ?? defaultAdvice(schema)))];
}

/** A map or list in a text field is often a misindented field. Advice to write text there would lose it. */
function findMisplaced(root: z.ZodType, path: FieldPath, value: unknown): Invalid[] {
  if (typeof value !== 'object' || value === null) return [];
  const hasFreeKey = schemaAt(root, path.slice(0, -1)) instanceof z.ZodRecord;
  const suspects = hasFreeKey ? [path] : Object.keys(value).map((key) => [...path, key]);
  return suspects.flatMap((suspect) => {
    const home = findParentOf(String(suspect.at(-1)), root, []);
    return home ? [invalid(suspect, explainMove(home))] : [];
  });
}

function explainMove(home: FieldPath): string {
  return `does not belong here: move it ${home.length > 0 ? `under ${formatPath(home)}` : 'to the top level'}`;
}

function explainValue(value: unknown, schema: z.core.$ZodType | undefined, write: string): string {
  if (value === undefined) return `is missing: write ${write}`;
  if (value === null) return `is empty: write ${write}`;
  if (Array.isArray(value)) return `is a list of ${count(value.length, 'item')}: write ${write}`;
  if (isRecord(value) && schema instanceof z.ZodArray && schema.element instanceof z.ZodObject)
    return 'is a map, not a list: start each item with "- "';
  if (isRecord(value)) return `is a map: write ${write}`;
  if (typeof value === 'string') return `${quote(value)} is not valid: write ${write}`;

  const source = truncate(typeof value === 'symbol' ? (value.description ?? '') : JSON.stringify(value), 40);
  if (schema instanceof z.ZodString) {
    return `YAML does not read ${source} as text: put it in quotes, and write ${write}`;
  }
  if (typeof value === 'symbol') return `YAML tools disagree on what ${source} means: write ${write}`;
  return `${source} is not valid: write ${write}`;
}

function defaultAdvice(schema: z.core.$ZodType | undefined): string {
  if (schema instanceof z.ZodLiteral) return [...schema.values].join(' or ');
  if (schema instanceof z.ZodEnum) return schema.options.join(' or ');
  if (schema instanceof z.ZodBoolean) return 'true or false';
  if (schema instanceof z.ZodString) return 'text';
  if (schema instanceof z.ZodArray) return 'a list';
  const fields = Object.keys(fieldsOf(schema));
  return fields.length > 0 ? `a map with ${fields.join(', ')}` : 'a map';
}

function explainUnknownField(root: z.ZodType, parent: FieldPath, key: string): string {
  if (key.includes('\u00a0'))
    return 'holds a non-breaking space (U+00A0): type the line again with plain spaces';
  const map = schemaAt(root, parent);
  const exact = map && advice.get(map)?.explainField?.(key);
  if (exact !== undefined) return exact;
  const siblings = Object.keys(fieldsOf(map));
  const home = findParentOf(key, root, []);
  if (home) return explainMove(home);
  const meant = nearest(key, siblings);
  if (meant !== undefined) return `is not a known field: did you mean ${meant}?`;
  return `is not a known field: remove it (the fields here are ${siblings.join(', ')})`;
}

function findParentOf(key: string, schema: z.core.$ZodType, path: FieldPath): FieldPath | undefined {
  const inner = unwrap(schema);
  if (inner instanceof z.ZodArray) return findParentOf(key, inner.element, [...path, 0]);
  const fields = fieldsOf(inner);
  if (Object.hasOwn(fields, key)) return path;
  return Object.entries(fields)
    .map(([name, child]) => findParentOf(key, child, [...path, name]))
    .find((found) => found !== undefined);
}
