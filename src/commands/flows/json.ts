import { formatRoute } from '../../api/route.ts';
import { notesOn } from '../../cli/output/flow-summary.ts';
import { callJson, coverageJson } from '../../cli/output/traffic.ts';
import { instantOrNull, toJson } from '../../cli/output/values.ts';
import { needsGrant, outsideEndOf } from '../../network/traffic/analysis.ts';
import type { LoggedCall } from '../../network/traffic/calls.ts';
import { isProposed } from './proposed-routes.ts';
import { explainCall, type FlowReport } from './report.ts';

export function flowsJson(report: FlowReport): string {
  const { coverage, calls, usage, unmatched, catalog, plan, withinTeams, display } = report;
  return toJson({
    ...coverageJson(coverage),
    calls: calls.map((call) => ({
      ...callJson(call),
      needsGrant: needsGrant(call, withinTeams),
      allowed: call.isAllowed,
      audited: call.isAudited,
      dropReasons: call.dropReasons,
      why: explainCall(call, report).map(([kind, message]) => ({ kind, message })),
    })),
    outside: report.outside.map(outsideJson),
    unused: usage.flatMap(({ entry, unused }) =>
      unused.map(({ port, route, gap }) => ({
        grant: entry.name,
        port,
        route: route ? formatRoute(route) : null,
        state: gap ? 'Unknown' : 'NotSeen',
      })),
    ),
    expiring: usage
      .filter(({ isExpiring }) => isExpiring)
      .map(({ entry }) => ({ grant: entry.name, expiresAt: instantOrNull(entry.grant.expiresAt) })),
    unmatched: unmatched.map(({ isGateway, namespace, selector, passed, blocked }) => ({
      namespace: isGateway ? null : namespace,
      labels: selector ?? null,
      passed,
      blocked,
    })),
    catalog: catalog.map(({ file, text, isAddition }) => ({ file: display(file), text, isAddition })),
    written: plan?.drafts.map(({ entry, need: { routes = [], doubts } }) => ({
      grant: entry.name,
      file: display(entry.document.file),
      proposed: routes.filter(isProposed).map(formatRoute),
      doubts,
    })),
    notWritten: plan?.left.flatMap(({ calls: left, why }) =>
      left.map((call) => ({ ...callJson(call), message: why })),
    ),
    notes: notesOn(report),
  });
}

function outsideJson(call: LoggedCall) {
  const { from, to, names, addresses, port, protocol, seen, count, isAllowed } = call;
  const ends =
    outsideEndOf(call) === 'caller'
      ? { service: to, direction: 'ingress', peer: from }
      : { service: from, direction: 'egress', peer: to };
  return { ...ends, names, addresses, port, protocol, seen, count, allowed: isAllowed };
}
