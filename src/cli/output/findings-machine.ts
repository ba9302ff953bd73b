import type { LocatedFinding } from '../../api/finding.ts';
import { printable, printableMessage } from '../../base/text.ts';
import type { Sources } from '../../repo/workspace.ts';
import { messageWithField } from './findings-text.ts';
import { toJson } from './values.ts';

export function formatJson(findings: readonly LocatedFinding<string>[], sources: Sources): string {
  const shown = findings.map(({ reason, severity, file, line, path, message }) => ({
    reason,
    severity,
    file: sources.display(file),
    line,
    path,
    message,
  }));
  return toJson({ findings: shown });
}

/**
 * GitHub Actions workflow commands, which become annotations on the pull request. GitHub shows only the
 * first ten of each severity, so what the change caused goes first.
 */
export function formatGithub(findings: readonly LocatedFinding[], sources: Sources): string {
  return findings
    .toSorted((left, right) => Number(left.inherited ?? false) - Number(right.inherited ?? false))
    .map((finding) => {
      const file = escape(printable(sources.display(finding.file)), /[%:,]/g);
      const message = escape(printableMessage(messageWithField(finding)), /[%\n]/g);
      return `::${finding.severity} file=${file},line=${finding.line},title=${finding.reason}::${message}\n`;
    })
    .join('');
}

function escape(text: string, special: RegExp): string {
  return text.replace(special, encodeURIComponent);
}
