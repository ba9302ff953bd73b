import type { LocatedFinding } from '../../api/finding.ts';
import { REASONS, type Reason } from '../../api/reasons.ts';
import { unique } from '../../base/collections.ts';
import { RELEASE } from '../../base/release.ts';
import { printableMessage } from '../../base/text.ts';
import { messageWithField } from '../../cli/output/findings-text.ts';
import { toJson } from '../../cli/output/values.ts';
import type { Sources } from '../../repo/workspace.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

/** A SARIF 2.1.0 log, for code scanning and editors. Each reason is a rule. */
export function formatSarif(findings: readonly LocatedFinding[], sources: Sources): string {
  const reasons = unique(findings.map(({ reason }) => reason)).sort();
  const results = findings.map((finding) => ({
    ruleId: finding.reason,
    ruleIndex: reasons.indexOf(finding.reason),
    level: finding.severity,
    message: { text: plainText(messageWithField(finding)) },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: toUri(sources.display(finding.file)) },
          region: { startLine: Math.max(finding.line, 1) },
        },
      },
    ],
  }));
  const driver = { name: 'servicegrant', version: RELEASE, rules: reasons.map(toRule) };
  return toJson({ $schema: SCHEMA, version: '2.1.0', runs: [{ tool: { driver }, results }] });
}

function toRule(reason: Reason) {
  const { cause, fix, gate } = REASONS[reason];
  return {
    id: reason,
    shortDescription: { text: reason.replace(/(?<=[a-z])(?=[A-Z])/g, ' ') },
    fullDescription: { text: withoutLinks(cause) },
    help: { text: withoutLinks(fix) },
    defaultConfiguration: { level: gate },
  };
}

/** The links lead to pages of the manual, and are relative to it. */
function withoutLinks(markdown: string): string {
  return markdown.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1');
}

/** SARIF reads `[text](target)` in a message as a link, and `{0}` as a placeholder. */
function plainText(message: string): string {
  return printableMessage(message)
    .replaceAll('](', '\\](')
    .replace(/\{\d+\}/g, '{$&}');
}

function toUri(path: string): string {
  const encode = (part: string): string => part.split('/').map(encodeURIComponent).join('/');
  const [, root, rest = ''] = /^(\/|[A-Za-z]:\/)?(.*)$/s.exec(path) ?? [];
  if (root === undefined) return encode(rest);
  return `file:///${root.replace(/^\//, '')}${encode(rest)}`;
}
