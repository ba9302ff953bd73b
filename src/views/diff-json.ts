import type { Diff, Move, Slice, Terms } from '../access/diff.ts';
import { WHOLE_PORT } from '../access/routes.ts';
import { formatService } from '../api/service.ts';
import type { Party } from '../parties/party.ts';
import { instantOrNull, toJson, type Display } from './values.ts';

export function diffJson({ gained, lost, changed }: Diff, inBase: Display, inHead: Display): string {
  return toJson({
    gained: gained.map((move) => moveJson(move, inHead)),
    lost: lost.map((move) => moveJson(move, inBase)),
    changed: changed.map((change) => ({
      ...sliceJson(change),
      before: termsJson(change.before, inBase),
      after: termsJson(change.after, inHead),
    })),
  });
}

function moveJson(move: Move, display: Display) {
  return { ...sliceJson(move), ...termsJson(move, display), otherSide: move.counterpart?.state ?? null };
}

function sliceJson({ subject, target, ports, protocol, scope, except }: Slice) {
  return {
    subject: formatService(subject),
    target: formatService(target),
    subjectPods: podsJson(subject),
    targetPods: podsJson(target),
    ports,
    protocol,
    route: scope === WHOLE_PORT ? null : scope,
    except,
  };
}

function podsJson({ namespace, podLabels }: Party) {
  return { namespace, labels: podLabels };
}

function termsJson({ record, authentication }: Terms, display: Display) {
  return {
    grant: record.name,
    file: display(record.document.file),
    expiresAt: instantOrNull(record.grant.expiresAt),
    authentication,
  };
}
