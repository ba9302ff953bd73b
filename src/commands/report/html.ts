import { createHash } from 'node:crypto';
import { escapeUnit, printable } from '../../base/text.ts';
import type { ReportData } from './data.ts';

/** scripts/build.js bundles page/ into this. */
declare const REPORT_PAGE: { readonly script: string; readonly style: string };

/** One page that needs nothing else. Its policy forbids every request, and any script but its own. */
export function reportHtml(data: ReportData): string {
  const { script, style } = REPORT_PAGE;
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Service grants</title>
<style>${style}</style>
<body>
<noscript>This report needs JavaScript. For the same grants as a table, run: servicegrant list --format csv</noscript>
<script type="application/json" id="data">${toEmbeddedJson(data)}</script>
<script>${script}</script>
</body>
</html>
`;
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

/** With no `<`, no text can end the element. As ASCII, it survives a shell that re-encodes redirected output. */
function toEmbeddedJson(data: ReportData): string {
  // Persian and Sinhala need the two joiners, which reorder nothing.
  const visible = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(/[^\t\n -~\u200c-\u200d]+/g, printable) : value;
  return JSON.stringify(data, visible).replace(/[^ -;=-~]/g, escapeUnit);
}
