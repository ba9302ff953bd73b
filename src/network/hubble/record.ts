import { isRecord, parseJson, type Fields } from '../../base/value.ts';

type HubbleRecord =
  | { readonly kind: 'flow'; readonly flow: Fields; readonly outer: Fields }
  | { readonly kind: 'lost'; readonly events: number }
  /** Relay could not reach a node. */
  | { readonly kind: 'unreachable'; readonly nodes: readonly string[] };

/** Where Fluent Bit, Docker, Vector, logcli, journald and the cloud log stores keep the original line. */
const WRAPPERS = ['log', 'message', 'line', 'body', 'MESSAGE', 'textPayload', 'jsonPayload', '_source'];
const MAX_WRAPPERS = 3;
const NOTHING: Fields = {};

export function asFields(value: unknown): Fields {
  return isRecord(value) ? value : NOTHING;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((each) => typeof each === 'string') : [];
}

/** 64-bit numbers are written as strings. */
export function countOf(value: unknown): number {
  const amount = typeof value === 'string' || typeof value === 'number' ? Number(value) : 0;
  return Number.isSafeInteger(amount) && amount > 0 ? amount : 0;
}

const RECORD_START = '{"flow":{"time":"';
const IS_REPLY = '"is_reply":true';
const RECORD_END = /\},"node_name":"([^"\\]*)","time":"([^"\\]*)"\}$/y;

/** Up to half of a log is replies, of which only the time and the node count. This spares parsing the rest. */
export function abridgeReply(source: string): Fields | undefined {
  // Each search starts at a rare letter, which is several times faster. A cut record may have another joined to it.
  const mark = source.indexOf('y":true');
  if (!source.startsWith(IS_REPLY, mark + 7 - IS_REPLY.length) || !source.startsWith(RECORD_START))
    return undefined;
  if (source.includes('w":{', RECORD_START.length)) return undefined;
  RECORD_END.lastIndex = source.lastIndexOf('},"node_name":');
  const [, node_name, time] = RECORD_END.exec(source) ?? [];
  return time === undefined
    ? undefined
    : { time, node_name, verdict: 'FORWARDED', l4: NOTHING, is_reply: true };
}

/** The record in a JSON value, in either of Hubble's forms, and inside whatever a log shipper put around it. */
export function recordIn(value: unknown, depth = 0): HubbleRecord | undefined {
  if (depth > MAX_WRAPPERS) return undefined;
  if (typeof value === 'string') {
    const start = value.indexOf('{"');
    return start < 0 ? undefined : recordIn(parseJson(value.slice(start)), depth);
  }
  // One of Loki's entries.
  if (Array.isArray(value)) return recordIn(value[1], depth + 1);
  if (!isRecord(value)) return undefined;
  if (isRecord(value.flow) && isFlow(value.flow)) return { kind: 'flow', flow: value.flow, outer: value };
  if (isFlow(value)) return { kind: 'flow', flow: value, outer: value };

  const lost = value.lost_events ?? value.lostEvents;
  if (isRecord(lost)) return { kind: 'lost', events: countOf(lost.num_events_lost ?? lost.numEventsLost) };
  const status = value.node_status ?? value.nodeStatus;
  if (isRecord(status)) {
    const isConnected = (status.state_change ?? status.stateChange) === 'NODE_CONNECTED';
    return { kind: 'unreachable', nodes: isConnected ? [] : textsOf(status.node_names ?? status.nodeNames) };
  }
  for (const key of WRAPPERS) {
    const record = recordIn(value[key], depth + 1);
    if (record) return record;
  }
  return undefined;
}

function isFlow({ verdict, l4, source, destination }: Fields): boolean {
  return (
    isRecord(l4) || (isRecord(source) && isRecord(destination)) || /^[A-Z]+$/.test(textOf(verdict) ?? '')
  );
}

/** A line of what `hubble observe` prints without `-o`, or with `-o table` or `-o dict`. */
export function isTextForm(line: string): boolean {
  return /\d\d:\d\d:\d\d.* (FORWARDED|DROPPED|DENIED|ALLOWED|AUDITED|REDIRECTED|TRACED)\b|^\s*VERDICT: /.test(
    line,
  );
}
