import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import * as z from 'zod';
import { catalogEntrySchema } from '../src/api/catalog.ts';
import { ceilingSchema } from '../src/api/ceiling.ts';
import { grantSchema } from '../src/api/grant-schema.ts';
import { reasonEntries } from '../src/api/reasons.ts';
import { DEFAULT_SETTINGS, settingsSchema } from '../src/api/settings.ts';
import { NOTICE, type Files } from './generated-files.ts';

/** Each runs a program with these arguments, and gives what it prints. */
type Programs = Record<'command' | 'server', (args: string[]) => string | Promise<string>>;
type Schema = z.core.JSONSchema.JSONSchema;

const code = (text: string): string => `\`${text}\``;

function page(title: string, ...blocks: string[]): string {
  return `${[`<!-- ${NOTICE} -->`, `# ${title}`, ...blocks].join('\n\n')}\n`;
}

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function actionInputs(): string {
  const { inputs } = parse(readFileSync('action.yml', 'utf8')) as {
    inputs: Record<string, { description: string; default: string }>;
  };
  const rows = Object.entries(inputs).map(([name, input]) => [
    code(name),
    input.default && code(input.default),
    input.description,
  ]);
  return table(['Input', 'Default', 'Meaning'], rows);
}

async function commandsPage({ command, server }: Programs): Promise<string> {
  const fenced = (help: string): string => `\`\`\`text\n${help.trim()}\n\`\`\``;
  const overview = await command(['--help']);
  const names = overview.match(/(?<=^ {2})(?!help )[a-z][-a-z]*(?= {2})/gm) ?? [];
  const sections = [];
  for (const name of names) sections.push(`## ${name}`, fenced(await command([name, '--help'])));
  return page(
    'Commands',
    names.map((name) => `[${name}](#${name})`).join(', '),
    fenced(overview),
    ...sections,
    '## The GitHub action',
    actionInputs(),
    '## The server',
    fenced(await server(['--help'])),
  );
}

const asSchema = (value: unknown): Schema | undefined =>
  typeof value === 'object' && value !== null ? (value as Schema) : undefined;

function valueOf(schema: Schema): string {
  const { type, minimum, maximum, minItems, maxItems, maxLength, maxProperties } = schema;
  if (schema.enum) return schema.enum.map((value) => code(String(value))).join(', ');
  if (type === 'integer') return `${minimum} to ${maximum}`;
  if (type === 'string') return maxLength ? `text, up to ${maxLength}` : 'text';
  if (type === 'array') {
    if (maxItems === undefined) return 'list';
    return minItems ? `list of ${minItems} to ${maxItems}` : `list of up to ${maxItems}`;
  }
  if (type === 'object') return maxProperties ? `map of up to ${maxProperties}` : 'map';
  return String(type);
}

function defaultOf(schema: Schema): string {
  const text = typeof schema.default === 'string' ? schema.default : JSON.stringify(schema.default ?? []);
  return ['[]', '{}'].includes(text) ? '' : code(text);
}

function meaningOf({ description = '', items }: Schema): string {
  const item = asSchema(items)?.description ?? '';
  // "A team." adds nothing to a list of teams.
  const isTelling = item.startsWith('A ') && item.split(' ').length > 8;
  return (isTelling ? `${description} Each is a ${item.slice(2)}` : description).replaceAll('*', '\\*');
}

/** Of Kubernetes' own fields, only the name and the labels that we define are worth a row. */
function isOurs(path: string, schema: Schema): boolean {
  if (!/^(apiVersion|kind|status|metadata)\b/.test(path)) return true;
  return path === 'metadata.name' || (path.startsWith('metadata.labels') && schema.type !== undefined);
}

function fieldRows(schema: Schema, prefix = ''): string[][] {
  const value = asSchema(schema.additionalProperties);
  const fields = value?.properties ? { '<name>': value } : (schema.properties ?? {});
  return Object.entries(fields).flatMap(([key, given]) => {
    const field = asSchema(given) ?? {};
    const path = `${prefix}${key}`;
    const unset = defaultOf(field) || (schema.required?.includes(key) ? 'required' : '');
    return [
      ...(isOurs(path, field) ? [[code(path), valueOf(field), unset, meaningOf(field)]] : []),
      ...fieldRows(field, `${path}.`),
      ...fieldRows(asSchema(field.items) ?? {}, `${path}[].`),
    ];
  });
}

function fieldsPage(): string {
  const { apiGroup } = DEFAULT_SETTINGS;
  const kinds = [
    grantSchema(apiGroup),
    ceilingSchema(apiGroup),
    catalogEntrySchema(apiGroup),
    settingsSchema,
  ];
  const sections = kinds.flatMap((kind) => {
    const schema = z.toJSONSchema(kind, { io: 'input' });
    const constant = (key: string): string => String(asSchema(schema.properties?.[key])?.const);
    return [
      `## ${constant('kind')}`,
      code(`apiVersion: ${constant('apiVersion')}`),
      table(['Field', 'Value', 'Default', 'Meaning'], fieldRows(schema)),
    ];
  });
  return page(
    'Fields and settings',
    'A field that is required must be there whenever its parent is. Lengths of text are in characters.',
    ...sections,
  );
}

function reasonsPage(): string {
  const sections = reasonEntries().map(([reason, entry]) => {
    const gate = entry.gateNote === undefined ? entry.gate : `${entry.gate}; ${entry.gateNote}`;
    const enforced = [
      `Gate: ${gate}.`,
      entry.cluster && `Cluster: ${entry.cluster}.`,
      entry.function && `Function: ${entry.function}.`,
    ];
    return `## ${reason}\n\n${entry.cause}\n\n- **Fix.** ${entry.fix}\n- **Enforced.** ${enforced.filter(Boolean).join(' ')}`;
  });
  return page(
    'Reasons',
    "The gate, admission and the function refuse under the same names. A live grant shows its reason in the `Accepted` condition. The runbook has its other [states](runbook.md#states), and [doctor's own reasons](runbook.md#check-a-cluster).",
    ...sections,
  );
}

export async function referencePages(programs: Programs): Promise<Files> {
  return {
    'docs/commands.md': await commandsPage(programs),
    'docs/fields.md': fieldsPage(),
    'docs/reasons.md': reasonsPage(),
  };
}
