import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/base/yaml/output.ts';
import { servicegrant, servicegrantProcess } from '../support/command.js';
import { grant, layOut } from '../support/documents.js';
import { writeRepository } from '../support/files.js';
import { EXAMPLE, PROJECT } from '../support/paths.js';
import { CONTROL, HOSTILE } from './hostile.js';

async function graph(root, ...args) {
  const { status, stdout } = await servicegrant(['graph', root, ...args, '--now', '2027-01-01']);
  expect(status).toBe(0);
  return stdout;
}

function spread(amount) {
  return Array.from({ length: amount }, (_, index) =>
    grant({ name: `g${index}`, target: `team${index % 4}/a/dev/s${index % 7}`, ports: [1000 + index] }),
  );
}

describe.concurrent('graph', () => {
  test('docs/access.svg is fresh: servicegrant graph examples/gitops > docs/access.svg', async () => {
    // A real process, because the bundle loads Graphviz from a chunk of its own.
    const { status, stdout } = await servicegrantProcess(['graph', EXAMPLE, '--now', '2027-01-01']);
    expect(status).toBe(0);
    expect(readFileSync(join(PROJECT, 'docs/access.svg'), 'utf8')).toBe(stdout);
  });

  test.each(['svg', 'dot', 'mermaid'])('filters, labels and marks grants in %s', async (format) => {
    const root = writeRepository(
      layOut(
        grant({ name: 'soon', expiresAt: '2027-01-05' }),
        grant({ name: 'gone', expiresAt: '2026-01-01' }),
        grant({ name: 'other', target: 'charlie/billing/dev/invoices' }),
      ),
    );
    const text = (await graph(root, '--to', 'bravo', '--format', format)).replaceAll('&#45;', '-');
    for (const part of ['alpha', '8080/TCP', 'POST /shipments', 'expires 2027-01-05', 'refused: Expired'])
      expect(text).toContain(part);
    expect(text).not.toContain('charlie');
  });

  test('keeps every team and label when it splits a large graph', async () => {
    const svg = await graph(writeRepository(layOut(...spread(40))));
    expect(svg.match(/class="cluster"/g)).toHaveLength(4);
    expect(new Set(svg.match(/>10\d\d\/TCP</g)).size).toBe(40);
  });

  test('keeps hostile text as text', async () => {
    const root = writeRepository({
      'grants/bravo/a.yaml': toYaml(
        grant({ reason: HOSTILE, http: [{ method: 'GET', path: '/_a_/fa:fa-x/**' }] }),
      ),
      'grants/bravo/b.yaml': toYaml(grant({ name: HOSTILE })),
    });
    const [svg, dot, mermaid] = await Promise.all(
      ['svg', 'dot', 'mermaid'].map((format) => graph(root, '--format', format)),
    );
    for (const text of [svg, dot, mermaid]) expect(text).not.toMatch(CONTROL);
    expect(svg.match(/class="node"/g)).toHaveLength(4);
    expect(svg.match(/xlink:title="[^"<]*&lt;script&gt;[^"<]*"/g)).toHaveLength(2);
    expect(svg).not.toMatch(/<script|\uffff|&(?!(lt|gt|amp|quot|#\d\d+);)/);
    expect(mermaid).toContain('GET /#95;a#95;/fa#58;fa-x/#42;#42;');
    expect(mermaid).not.toContain('evil');
  });

  test('draws an empty repository', async () => {
    expect(await graph(writeRepository({}))).toContain('</svg>');
  });

  test('asks for a filter when a picture would be too large', async () => {
    const root = writeRepository({ 'grants/a.yaml': spread(1000), 'grants/b.yaml': spread(1001) });
    expect(await servicegrant(['graph', root])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('--to'),
    });
  });
});
