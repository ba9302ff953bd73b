import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// The table in docs/architecture.md.
const below = (layer, ...more) => [layer, ...mayImport[layer], ...more];
const mayImport = { document: [] };
mayImport.schema = below('document');
mayImport.api = below('schema');
mayImport.parties = below('api');
mayImport.rules = below('parties');
mayImport.cilium = below('rules');
mayImport.composed = below('cilium');
mayImport.function = below('composed');
mayImport.manifests = below('composed');
mayImport.workloads = below('composed');
mayImport.repository = below('rules');
mayImport.gate = below('repository');
mayImport.access = below('gate', 'cilium', 'composed', 'workloads');
mayImport.authoring = below('access');
mayImport.migration = below('authoring');
mayImport.flows = below('authoring');
mayImport.audit = below('migration', 'flows', 'manifests');
mayImport.views = below('audit');
const pureLayers = Object.keys(mayImport);

mayImport.gitops = below('repository');
mayImport.cluster = below('audit');
mayImport.server = below('function');
mayImport.cli = below('views', 'gitops', 'cluster');

const pureLibraries = [
  'zod',
  'yaml',
  're2js',
  'fastest-levenshtein',
  'picocolors',
  'node:crypto',
  'node:util',
  '@kubernetes-models/.*',
  '@crossplane-org/function-sdk-typescript',
  '@exodus/bytes/.*',
];

function layerRules([layer, allowed]) {
  const forbidden = Object.keys(mayImport).filter((other) => other !== layer && !allowed.includes(other));
  const patterns = forbidden.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    message: `${layer}/ may not import ${other}/.`,
  }));
  const files = [`src/${layer}/**`];
  if (!pureLayers.includes(layer))
    return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };

  const message = `${layer}/ has no I/O, clock or logger: take the value as an argument.`;
  patterns.push({ regex: `^(?!\\.|(${pureLibraries.join('|')})$)`, message });
  return {
    files,
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      'no-restricted-globals': [
        'error',
        ...['process', 'console', 'fetch', 'performance', 'setTimeout'].map((name) => ({ name, message })),
      ],
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message }],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message },
        { selector: 'ImportExpression', message },
      ],
    },
  };
}

export default defineConfig(
  { ignores: ['dist', 'build', '.tools', 'test/cases', 'test/data'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['test/**', 'bench/**'],
    extends: [tseslint.configs.recommended, tseslint.configs.disableTypeChecked],
  },
  Object.entries(mayImport).map(layerRules),
);
