import { count, quote } from '../../base/text.ts';
import { MAX_CALLS, MAX_PEERS, MAX_RECORD_LENGTH } from './limits.ts';
import type { Traffic } from './traffic.ts';

const OBSERVE = 'hubble observe --since 1h -o jsonpb';
const FIELD_MASK =
  'time,verdict,drop_reason_desc,event_type,trace_observation_point,is_reply,traffic_direction,IP,l4,l7,node_name,source.labels,destination.labels';

export const RECORD_LIMIT = `${MAX_RECORD_LENGTH / 2 ** 20} MiB`;

/** Why the logs allow no answer at all, and what to run instead. Such a log must not pass for a quiet cluster. */
export function whyUnusable({ coverage, isOverLimit }: Traffic): string | undefined {
  const { records, skipped, oversized, usable, masked, hasTextForm, cutLogs } = coverage;
  if (isOverLimit)
    return `the logs have more than ${MAX_CALLS} distinct calls or ${MAX_PEERS} sets of pod labels: take one part at a time, as in ${OBSERVE} --namespace NAME`;
  if (records === 0 && hasTextForm) return `this is Hubble's text form, which has no labels: run ${OBSERVE}`;
  if (records === 0 && cutLogs[0] !== undefined)
    return `no flow records, and the gzip data of ${quote(cutLogs[0])} ends early: copy it again`;
  if (records === 0 && oversized > 0)
    return `no flow records, only ${count(oversized, 'value')} over the limit of ${RECORD_LIMIT}: write one record a line, as ${OBSERVE} does`;
  if (records === 0)
    return `no flow records${skipped > 0 ? ` in ${count(skipped, 'line')}` : ''}: run ${OBSERVE}, and check that it prints some`;
  if (usable === 0 && masked.size > 0)
    return `the records lack ${[...masked.keys()].join(' and ')}: run ${OBSERVE}, or give the exporter the field mask ${FIELD_MASK}`;
  return undefined;
}
