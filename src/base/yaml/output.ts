import { Document, isCollection, isMap, isSeq, visit } from 'yaml';
import { escapeUnit } from '../text.ts';
import { resolvePlain } from './scalars.ts';

// YAML 1.1 compatibility quotes `no` and `010`, which kubectl would read as false and 8.
const CREATE = { compat: 'yaml-1.1', aliasDuplicateObjects: false } as const;
const PRINT = { lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity } as const;
// kubectl takes these for line breaks or refuses them, unless they are escaped.
const NEEDS_ESCAPE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/**
 * YAML that kubectl reads back unchanged. Maps and lists for which `inline` holds go on one line, and a
 * list of maps on one line for each. Text for which `quoted` holds goes in quotes, on one line.
 */
export function toYaml(
  value: unknown,
  inline: (key: string) => boolean = () => false,
  quoted: (text: string) => boolean = () => false,
): string {
  const document = new Document(value, CREATE);
  visit(document, {
    Scalar(_, node) {
      const text = node.value;
      if (typeof text !== 'string') return;
      if (quoted(text) || resolvePlain(text) !== text || text.search(NEEDS_ESCAPE) >= 0)
        node.type = 'QUOTE_DOUBLE';
    },
    Pair(_, { key, value: child }) {
      if (inline(String(key))) putInline(child);
    },
  });
  return document.toString(PRINT).replace(NEEDS_ESCAPE, escapeUnit);
}

function putInline(node: unknown): void {
  if (isSeq(node) && node.items.some(isMap)) node.items.forEach(putInline);
  else if (isCollection(node)) node.flow = true;
}

export function toYamlStream(values: readonly unknown[]): string {
  return values.map((value) => `---\n${toYaml(value)}`).join('');
}
