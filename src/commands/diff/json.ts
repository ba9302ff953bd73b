import { formatService } from '../../api/service.ts';
import { callJson, coverageJson } from '../../cli/output/traffic.ts';
import { instantOrNull, toJson } from '../../cli/output/values.ts';
import type { AcceptedEntry } from '../../grant/entry.ts';
import type { Party } from '../../grant/parties/party.ts';
import { WHOLE_PORT } from '../../network/scopes.ts';
import type { Display } from '../../repo/workspace.ts';
import type { Move, Slice, Terms } from './access.ts';
import type { ChangeCause } from './cause.ts';
import type { Reference, ReferenceDiff } from './references.ts';
import type { Comparison } from './rows.ts';

export function diffJson(
  { network, references, breakage }: Comparison,
  inBase: Display,
  inHead: Display,
): string {
  return toJson({
    ...(breakage && {
      broken: breakage.broken.map(callJson),
      atRisk: breakage.atRisk.map(callJson),
      unknown: breakage.unknown.map(({ entry, port }) => ({ grant: entry.name, port })),
      flows: coverageJson(breakage.coverage),
    }),
    gained: network.gained.map((move) => moveJson(move, inHead)),
    lost: network.lost.map((move) => moveJson(move, inBase)),
    changed: network.changed.map((change) => ({
      ...sliceJson(change),
      before: termsJson(change.before, inBase),
      after: termsJson(change.after, inHead),
      catalogChanged: change.isCatalogChanged,
    })),
    // Apart from the lists above, whose readers expect ports and pods in every entry.
    references: references.isOn ? referencesJson(references, inBase, inHead) : undefined,
  });
}

function referencesJson({ gained, lost, changed }: ReferenceDiff, inBase: Display, inHead: Display) {
  const moved = (move: Reference & ChangeCause, display: Display) => ({
    ...referenceJson(move),
    ...grantJson(move.entry, display),
    ...causeJson(move),
  });
  return {
    gained: gained.map((move) => moved(move, inHead)),
    lost: lost.map((move) => moved(move, inBase)),
    changed: changed.map((change) => ({
      ...referenceJson(change),
      before: grantJson(change.before, inBase),
      after: grantJson(change.entry, inHead),
      catalogChanged: change.isCatalogChanged,
    })),
  };
}

function referenceJson({ subject, target, apiVersion, from, to }: Reference) {
  return {
    subject: formatService(subject),
    target: formatService(target),
    apiVersion,
    from: { ...from, namespace: subject.namespace },
    to: { ...to, name: to.name ?? null, namespace: target.namespace },
  };
}

function moveJson(move: Move, display: Display) {
  return { ...sliceJson(move), ...termsJson(move, display), ...causeJson(move) };
}

function causeJson({ counterpart, isCatalogChanged }: ChangeCause) {
  return { otherSide: counterpart?.state ?? null, catalogChanged: isCatalogChanged };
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

function podsJson({ namespace, podLabels, entity }: Party) {
  return { namespace, labels: podLabels, entity };
}

function termsJson({ entry, authentication }: Terms, display: Display) {
  return { ...grantJson(entry, display), authentication };
}

function grantJson({ name, document, grant }: AcceptedEntry, display: Display) {
  return {
    subject: formatService(grant.subject),
    target: formatService(grant.target),
    grant: name,
    file: display(document.file),
    expiresAt: instantOrNull(grant.expiresAt),
  };
}
