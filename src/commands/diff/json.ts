import { formatService } from '../../api/service.ts';
import { textAt } from '../../base/value.ts';
import { callJson, coverageJson } from '../../cli/output/traffic.ts';
import { approvalJson, instantOrNull, toJson } from '../../cli/output/values.ts';
import type { Party } from '../../grant/parties/party.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { adviseOnCut, describeCall } from '../../network/describe-cuts.ts';
import type { Isolation } from '../../network/policies/policy-rule.ts';
import { WHOLE_PORT } from '../../network/scopes.ts';
import type { CutCall } from '../../network/traffic/cut-calls.ts';
import type { Display } from '../../repo/workspace.ts';
import type { Slice } from './access.ts';
import type { Diff, GainOrLoss, Terms } from './changes.ts';
import type { Comparison } from './compare.ts';
import type { Reference } from './references.ts';

export function diffJson(comparison: Comparison, inBase: Display, inHead: Display): string {
  const { network, references, breakage, relisted, isolated, opened, needed, gaps, settings } = comparison;
  const cutJson = (call: CutCall) => ({
    ...callJson(call),
    names: call.names,
    fix: adviseOnCut(call.cut, settings),
  });
  const { added, removed } = comparison.approvals;
  return toJson({
    isolated: isolated.map((each) => isolationJson(each, inHead)),
    opened: opened.map((each) => isolationJson(each, inBase)),
    needed: needed.map((cut) => ({
      call: describeCall(cut.call),
      certain: cut.isCertain,
      fix: adviseOnCut(cut, settings),
    })),
    gaps,
    editedPolicies: comparison.editedPolicies,
    ...(breakage && {
      broken: breakage.broken.map(cutJson),
      atRisk: breakage.atRisk.map(cutJson),
      unknown: breakage.unknown.map(({ entry, port }) => ({ grant: entry.name, port })),
      flows: coverageJson(breakage.coverage),
    }),
    ...sectionsJson(network, sliceJson),
    approvals:
      added.length + removed.length > 0
        ? { added: added.map(approvalJson), removed: removed.map(approvalJson) }
        : undefined,
    relisted: relisted.length > 0 ? relisted.map(inHead) : undefined,
    // Apart from the lists above, whose readers expect ports and pods in every entry.
    references: references && sectionsJson(references, referenceJson),
  });

  function sectionsJson<Access>(
    { gained, lost, changed }: Diff<Access>,
    accessJson: (access: Access) => object,
  ) {
    return {
      gained: gained.map((access) => ({ ...accessJson(access), ...causeJson(access, inHead) })),
      lost: lost.map((access) => ({
        ...accessJson(access),
        ...causeJson(access, inBase),
        stillPasses: access.leftover,
      })),
      changed: changed.map((change) => ({
        ...accessJson(change),
        before: termsJson(change.before, inBase),
        after: termsJson(change.after, inHead),
        catalogChanged: change.isCatalogChanged,
      })),
    };
  }
}

function isolationJson({ pods, direction, entry, document }: Isolation, display: Display) {
  const by = entry?.name ?? textAt(document.value, 'metadata', 'name') ?? null;
  return {
    namespace: pods.namespace ?? null,
    labels: pods.labels,
    direction,
    by,
    file: entry ? display(document.file) : document.file,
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

function podsJson({ namespace, podLabels, entity, hosts, cidrs, cluster }: Party) {
  return { namespace, labels: podLabels, entity, hosts, cidrs, cluster };
}

function causeJson(access: GainOrLoss, display: Display) {
  const otherSide = access.counterpart?.state ?? null;
  return { ...termsJson(access, display), otherSide, catalogChanged: access.isCatalogChanged };
}

function termsJson({ entry: { name, document, grant }, authentication }: Terms, display: Display) {
  const approvals = findApprovals(grant);
  return {
    subject: formatService(grant.subject),
    target: formatService(grant.target),
    grant: name,
    file: display(document.file),
    expiresAt: instantOrNull(grant.expiresAt),
    authentication,
    approvals: approvals.length > 0 ? approvals.map(approvalJson) : undefined,
  };
}
