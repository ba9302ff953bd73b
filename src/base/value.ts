import { quote } from './text.ts';

export type FieldPath = readonly (string | number)[];

/** A map of unknown shape. */
export type Fields = Readonly<Record<string, unknown>>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What lies at `path` in a document of unknown shape. */
export function valueAt(document: unknown, ...path: FieldPath): unknown {
  let value = document;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string | number, unknown>)[key];
  }
  return value;
}

export function textAt(document: unknown, ...path: FieldPath): string | undefined {
  const value = valueAt(document, ...path);
  return typeof value === 'string' ? value : undefined;
}

export function listAt(document: unknown, ...path: FieldPath): unknown[] {
  const value = valueAt(document, ...path);
  return Array.isArray(value) ? value : [];
}

export function recordAt(document: unknown, ...path: FieldPath): Record<string, unknown> {
  const value = valueAt(document, ...path);
  return isRecord(value) ? value : {};
}

/** A live object's status condition of this type. */
export function conditionOf(document: unknown, type: string): unknown {
  return listAt(document, 'status', 'conditions').find((each) => textAt(each, 'type') === type);
}

export function formatPath(path: FieldPath): string {
  return path
    .map((key, index) => {
      if (typeof key === 'number') return `[${key}]`;
      if (!/^[\w-]{1,63}$/.test(key)) return `[${quote(key)}]`;
      return index === 0 ? key : `.${key}`;
    })
    .join('');
}

/** A copy of a document with one field set. */
export function withValue(document: unknown, [key, ...rest]: FieldPath, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(document, key), rest, value);
  return typeof key === 'number'
    ? listAt(document).with(key, inner)
    : { ...(isRecord(document) && document), [key]: inner };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
