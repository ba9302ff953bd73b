import { hasNetwork } from '../../api/grant.ts';
import { formatReferent } from '../../api/references.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import { approvalJson, describeApproval, instantOrNull, toJson } from '../../cli/output/values.ts';
import type { AuditRow } from '../../cluster/drift.ts';

function toRecord({ name, subject, target, grant, state, message, file, drift }: AuditRow) {
  const network = grant && hasNetwork(grant) ? grant : undefined;
  return {
    name,
    subject: subject ? formatService(subject) : null,
    target: target ? formatService(target) : null,
    ports: unique(grant?.ports ?? []),
    protocol: network?.protocol ?? null,
    // Null means the whole port, which a grant that is malformed or has only references must not seem to open.
    routes: network ? (network.routes ?? null) : [],
    authentication: grant?.authentication ?? false,
    expiresAt: instantOrNull(grant?.expiresAt),
    state,
    message: message ?? null,
    reason: grant?.reason ?? null,
    file: file ?? null,
    git: drift ?? null,
    references: grant?.references ?? null,
  };
}

export function listJson(rows: readonly AuditRow[]): string {
  return toJson({
    grants: rows.map((row) => ({
      ...toRecord(row),
      enforced: row.isEnforced,
      delay: row.delay,
      outside: row.outside,
      approvals: row.approvals?.length ? row.approvals.map(approvalJson) : undefined,
    })),
  });
}

export function listCsv(rows: readonly AuditRow[]): string {
  const hasAdditive = rows.some(({ isEnforced }) => isEnforced !== undefined);
  const hasApproved = rows.some(({ approvals }) => approvals?.length);
  const toColumns = (row: AuditRow) => ({
    ...toRecord(row),
    ...(hasAdditive && { enforced: row.isEnforced }),
    ...(hasApproved && { approved: row.approvals?.map(describeApproval).join('; ') }),
  });
  const header = Object.keys(toColumns({ name: '', state: '' }));
  const lines = rows.map(toColumns).map((record) =>
    Object.values({
      ...record,
      ports: record.ports.join(' '),
      routes: record.routes?.map(formatRoute).join(', ') ?? 'any traffic',
      references:
        record.references &&
        [record.references.from, record.references.to]
          .map((side) => side.map(formatReferent).join(' '))
          .join(' -> '),
    }).map((value) => csvCell(String(value ?? ''))),
  );
  return [header, ...lines].map((cells) => `${cells.join(',')}\n`).join('');
}

/** A spreadsheet runs a cell that starts with = + - or @, and in some locales starts a cell at a semicolon. */
function csvCell(value: string): string {
  const text = printable(value).replace(/(^|;)(?=[\s"]*[-=+@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
