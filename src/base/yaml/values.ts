import {
  isAlias,
  isMap,
  isScalar,
  type Alias,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { quote } from '../text.ts';
import { isRecord } from '../value.ts';
import { MAX_ALIASED_VALUES, MAX_DEPTH } from './limits.ts';
import { resolvePlain } from './scalars.ts';

/** Where a value and its parts start in the text. It outlives the syntax tree, which is far larger. */
export interface Position {
  readonly offset: number;
  /** Where a field's value starts and ends, if it is a scalar. */
  readonly start?: number;
  readonly end?: number;
  /** By key or index. */
  readonly children?: ReadonlyMap<string, Position>;
}

export interface Value {
  readonly value: unknown;
  readonly position: Position;
  /** How many values it holds with aliases expanded. */
  readonly size: number;
}

export type ReportFault = (offset: number, message: string) => void;

const STRING_TAG = 'tag:yaml.org,2002:str';

/**
 * Turns the syntax trees of one file into values. It stands in for the library's own conversion in order
 * to accept only what kubectl, which reads YAML 1.1, reads the same way.
 */
export class ValueReader {
  private readonly anchors = new Map<string, Value>();
  private aliasedValues = 0;

  constructor(
    private readonly text: string,
    private readonly report: ReportFault,
  ) {}

  readDocument(contents: ParsedNode): Value {
    this.anchors.clear();
    return this.read(contents, 0, 0);
  }

  private read(node: ParsedNode | null, fallbackOffset: number, depth: number): Value {
    const offset = node?.range[0] ?? fallbackOffset;
    if (node === null) return { value: null, position: { offset }, size: 1 };
    if (depth > MAX_DEPTH)
      return this.refuse(offset, `values are nested more than ${MAX_DEPTH} deep: flatten them`);
    if (isAlias(node)) return this.readAlias(node, offset);
    if (node.tag !== undefined && node.tag !== STRING_TAG) {
      return this.refuse(offset, `YAML tools disagree on the tag ${quote(node.tag)}: remove it`);
    }

    if (node.anchor !== undefined) this.anchors.delete(node.anchor);
    let value: Value;
    if (isScalar(node)) value = readScalar(node, offset);
    else value = isMap(node) ? this.readMap(node, depth) : this.readList(node, depth);
    if (node.anchor !== undefined) this.anchors.set(node.anchor, value);
    return value;
  }

  private readAlias({ source }: Alias, offset: number): Value {
    const anchored = this.anchors.get(source);
    if (!anchored) {
      const fix = 'put it in quotes if it is text';
      return this.refuse(offset, `${quote(`*${source}`)} names no earlier anchor in this document: ${fix}`);
    }
    this.aliasedValues += anchored.size;
    if (this.aliasedValues > MAX_ALIASED_VALUES) {
      return this.refuse(
        offset,
        `aliases expand past the limit of ${MAX_ALIASED_VALUES} values: write the values out`,
      );
    }
    return { ...anchored, position: { ...anchored.position, offset } };
  }

  private readList(node: YAMLSeq.Parsed, depth: number): Value {
    const items = node.items.map((item) => this.read(item, node.range[0], depth + 1));
    return {
      value: items.map(({ value }) => value),
      position: {
        offset: node.range[0],
        children: new Map(items.map(({ position }, index) => [String(index), position])),
      },
      size: items.reduce((total, { size }) => total + size, 1),
    };
  }

  private readMap(node: YAMLMap.Parsed, depth: number): Value {
    const values = new Map<string, unknown>();
    const children = new Map<string, Position>();
    const written = new Set<string>();
    let size = 1;
    for (const { key, value: valueNode } of node.items) {
      const offset = key.range[0];
      if (!isScalar(key) || (key.tag !== undefined && key.tag !== STRING_TAG)) {
        this.report(offset, 'a key must be plain text: put a value that starts with { or [ in quotes');
        continue;
      }
      const name = String(key.value);
      if (written.has(name)) {
        this.report(offset, `the key ${quote(name)} is given twice: ${this.fixForRepeat(node, depth)}`);
      }
      const entry = this.read(valueNode, offset, depth + 1);
      size += entry.size;
      if (name === '<<' && key.type === 'PLAIN') {
        for (const [merged, value, position] of this.mergedEntries(entry.value, entry.position)) {
          if (written.has(merged)) {
            this.report(
              offset,
              `YAML tools disagree on whether << overrides the ${quote(merged)} before it: put << first`,
            );
          }
          if (values.has(merged)) continue;
          values.set(merged, value);
          children.set(merged, position);
        }
      } else {
        values.set(name, entry.value);
        children.set(
          name,
          isScalar(valueNode)
            ? { offset, start: valueNode.range[0], end: valueNode.range[1] }
            : { offset, children: entry.position.children },
        );
      }
      written.add(name);
    }
    const position = { offset: node.range[0], children };
    return { value: Object.fromEntries(values), position, size };
  }

  private fixForRepeat({ range: [start] }: YAMLMap.Parsed, depth: number): string {
    if (depth === 0) return 'keep one, or put a line of --- between two documents';
    return this.text.endsWith('- ', start) ? 'keep one, or start each item with "- "' : 'keep one';
  }

  private mergedEntries(value: unknown, position: Position, inList = false): [string, unknown, Position][] {
    const positionOf = (key: string | number): Position => position.children?.get(String(key)) ?? position;
    if (isRecord(value)) return Object.entries(value).map(([key, entry]) => [key, entry, positionOf(key)]);
    if (Array.isArray(value) && !inList)
      return value.flatMap((item, index) => this.mergedEntries(item, positionOf(index), true));
    this.report(position.offset, '<< merges maps only: write <<: *anchor');
    return [];
  }

  private refuse(offset: number, message: string): Value {
    this.report(offset, message);
    return { value: null, position: { offset }, size: 1 };
  }
}

function readScalar(node: Scalar, offset: number): Value {
  const source = String(node.value);
  const value = node.type === 'PLAIN' && node.tag === undefined ? resolvePlain(source) : source;
  return { value, position: { offset }, size: 1 };
}
