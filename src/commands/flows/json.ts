import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { compareText } from '../../base/text.ts';
import { instantOrNull, toJson } from '../../cli/output/values.ts';
import type { LogCoverage } from '../../network/hubble/traffic.ts';
import { needsGrant } from '../../network/traffic/analysis.ts';
import type { ServiceCall } from '../../network/traffic/calls.ts';
import { isProposed } from './proposed-routes.ts';
import { notesOn, remarksOn, type FlowReport } from './remarks.ts';

export function flowsJson(report: FlowReport): string {
  const { coverage, calls, usage, unmatched, catalog, plan, withinTeams, display } = report;
  return toJson({
    ...coverageJson(coverage),
    calls: calls.map((call) => ({
      ...callJson(call),
      needsGrant: needsGrant(call, withinTeams),
      audited: call.isAudited,
      dropReasons: call.dropReasons,
      why: remarksOn(call, report).map(([kind, message]) => ({ kind, message })),
    })),
    unused: usage.flatMap(({ record, unused }) =>
      unused.map(({ port, route, state }) => ({
        grant: record.name,
        port,
        route: route ? formatRoute(route) : null,
        state,
      })),
    ),
    expiring: usage
      .filter(({ isExpiring }) => isExpiring)
      .map(({ record }) => ({ grant: record.name, expiresAt: instantOrNull(record.grant.expiresAt) })),
    unmatched: unmatched.map(({ isGateway, namespace, selector, passed, blocked }) => ({
      namespace: isGateway ? null : namespace,
      labels: selector ?? null,
      passed,
      blocked,
    })),
    catalog: catalog.map(({ file, text, isAddition }) => ({ file: display(file), text, isAddition })),
    written: plan?.drafts.map(({ name, file, spec, doubts }) => ({
      grant: name,
      file: display(file),
      proposed: (spec.capability.network?.http ?? []).filter(isProposed).map(formatRoute),
      doubts,
    })),
    notWritten: plan?.left.flatMap(({ calls: left, why }) =>
      left.map((call) => ({ ...callJson(call), message: why })),
    ),
    notes: notesOn(report),
  });
}

export function coverageJson({ from, to, nodes, records, skipped, cutLogs, lostEvents }: LogCoverage) {
  return {
    window: { from: instantOrNull(from), to: instantOrNull(to) },
    nodes: [...nodes].sort(compareText),
    records,
    skipped,
    cutLogs,
    lostEvents,
  };
}

export function callJson({ subject, target, port, protocol, request, seen, grants, count }: ServiceCall) {
  return {
    subject: formatService(subject),
    target: formatService(target),
    port,
    protocol,
    request: request ? formatRoute(request) : null,
    seen,
    grant: grants[0]?.name ?? null,
    count,
  };
}
