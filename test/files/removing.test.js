import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { editDocuments, fileFrom, withoutDocuments } from '../../src/base/yaml/editor.ts';

const SEEDED = { seed: 20270301, numRuns: 300 };
const indented = (text, columns) => text.replace(/^(?=.)/gm, ' '.repeat(columns));
const commentsIn = (text) => text.match(/# \w+-\d+/g) ?? [];

/** Ways to write the object named `n${id}`. Each comment has its id. */
const OBJECTS = {
  block: (id) =>
    `kind: Thing # kind-${id}\nmetadata:\n  # inner-${id}\n  name: n${id}\nports: [1, 2] # last-${id}`,
  flow: (id) => `{ kind: Thing, metadata: { name: n${id} } } # last-${id}`,
  json: (id) => JSON.stringify({ kind: 'Thing', metadata: { name: `n${id}` } }, null, 2),
  text: (id) => `kind: Thing\nmetadata: { name: n${id} }\nreason: |\n  - one\n\n  --- two`,
  list: (id) => `kind: Thing\nmetadata: { name: 'n${id}' }\nports:\n- 1 # port-${id}\n- 2`,
  empty: (id) => `kind: Thing\nmetadata: { name: n${id} }\nstatus:`,
  anchor: (id) => `kind: Thing\nmetadata: { name: n${id} }\nspec: &shared { port: ${id} } # last-${id}`,
  alias: (id) => `kind: Thing\nmetadata: { name: n${id} }\nspec: *shared # last-${id}`,
};

const item = (form) => fc.record({ form, goes: fc.boolean(), above: fc.boolean(), gap: fc.boolean() });
const items = (form) => fc.array(item(form), { minLength: 1, maxLength: 4 });
const anyForm = fc.constantFrom(...Object.keys(OBJECTS));
const style = {
  columns: fc.constantFrom(0, 2, 4),
  lineEnd: fc.constantFrom('\n', '\r\n'),
  ends: fc.boolean(),
};
const finish = (text, { lineEnd, ends }) => (ends ? text : text.trimEnd()).replaceAll('\n', lineEnd);

/** `key` as a list of `texts`, in one of three layouts. */
function listOf(key, parts, layout, columns) {
  if (layout === 'line') return `${key}: [${parts.map(({ text }) => text).join(', ')}] # head-0\n`;
  const lines = parts.map(({ text, id, above, gap }) => {
    const own = layout === 'block' ? `-${indented(text, 2).slice(1)}` : `  ${text}, # last-${id}`;
    return `${gap ? '\n' : ''}${above ? `# above-${id}\n` : ''}${own}\n`;
  });
  const body = indented(lines.join(''), layout === 'block' ? columns : columns + 2);
  return layout === 'block' ? `${key}: # head-0\n${body}` : `${key}: [ # head-0\n${body}  ]\n`;
}

/** The text of a file, its objects' fates, and the comments that belong to nothing that goes. */
function documentsFile({ pieces, ...options }) {
  const all = [];
  const texts = pieces.map(({ layout, parts }) => {
    let hasAnchor = false;
    const own = (layout === 'alone' ? parts.slice(0, 1) : parts).map((part) => {
      const id = all.length + 1;
      const form = part.form === 'alias' && !hasAnchor ? 'anchor' : part.form;
      hasAnchor ||= form === 'anchor';
      const isFlow = layout === 'line' || layout === 'lines';
      all.push({ ...part, id, text: isFlow ? OBJECTS.flow(id).replace(/ #.*/, '') : OBJECTS[form](id) });
      return all.at(-1);
    });
    const [{ id, text, above, gap }] = own;
    if (layout === 'alone') return `${above ? `# above-${id}\n` : ''}${text}\n${gap ? '\n' : ''}`;
    const list = listOf('items', own, layout, options.columns);
    const stays = own.find(({ goes }) => !goes) ?? own[0];
    return `kind: List\n${list}apiVersion: v1 # foot-0\n`.replace(/-0\b/g, `-${stays.id}`);
  });
  return { all, text: finish((options.starts ? '---\n' : '') + texts.join('---\n'), options) };
}

function expectKept(before, after, all, { lineEnd }) {
  const gone = new Set(all.filter(({ goes }) => goes).map(({ id }) => `${id}`));
  const others = (text) => commentsIn(text).filter((comment) => !gone.has(comment.split('-')[1]));
  expect(others(after)).toEqual(others(before));
  expect(after.replaceAll(lineEnd, '')).not.toMatch(/[\r\n]/);
}

const valuesIn = (text) =>
  parseAllDocuments(text)
    .map((document) => document.toJS())
    .flatMap((value) => value?.items ?? value ?? []);

const LAYOUTS = ['block', 'line', 'lines'];

test.for(LAYOUTS)(
  'removing documents, and items of a %s List, keeps all other values and comments',
  (list) => {
    const piece = fc.record({ layout: fc.constantFrom('alone', list), parts: items(anyForm) });
    const layouts = fc.record({
      ...style,
      starts: fc.boolean(),
      pieces: fc.array(piece, { minLength: 1, maxLength: 3 }),
    });
    fc.assert(
      fc.property(layouts, (layout) => {
        const { all, text } = documentsFile(layout);
        const file = fileFrom('file.yaml', text);
        expect([file.faults, file.documents.length]).toEqual([[], all.length]);
        const edited = withoutDocuments(file, (index) => all[index].goes);
        expect(edited, text).toBeDefined();
        expect(valuesIn(edited.text)).toEqual(valuesIn(text).filter((_, index) => !all[index].goes));
        expectKept(text, edited.text, all, layout);
      }),
      SEEDED,
    );
  },
);

test.for(LAYOUTS)('removing items of a %s list keeps all other values and comments', (list) => {
  const type = fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE');
  const layouts = fc.record({
    ...style,
    isLast: fc.boolean(),
    parts: items(type).filter((all) => all.some(({ goes }) => goes)),
  });
  fc.assert(
    fc.property(layouts, ({ parts, isLast, ...layout }) => {
      const all = parts.map((part, index) => {
        const id = index + 1;
        const text = stringify(`n${id}.yaml`, { defaultStringType: part.form }).trim();
        return { ...part, id, text: list === 'block' ? `${text} # last-${id}` : text };
      });
      const foot = isLast ? '' : '# foot-0\nnamespace: x\n';
      const text = finish(
        `kind: Kustomization\n${listOf('resources', all, list, layout.columns)}${foot}`,
        layout,
      );
      const file = fileFrom('kustomization.yaml', text);
      const value = all.filter(({ goes }) => !goes).map(({ id }) => `n${id}.yaml`);
      const edited = editDocuments(file, [[{ path: ['resources'], value }]]);
      expect(edited, text).toBeDefined();
      expect(valuesIn(edited.text)).toEqual([{ ...valuesIn(text)[0], resources: value }]);
      expectKept(text, edited.text, all, layout);
    }),
    SEEDED,
  );
});
