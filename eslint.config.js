import { dirname, join, relative, resolve, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// The table in docs/contributing.md.
const LAYERS = {
  base: [],
  api: ['base'],
  grant: ['base', 'api'],
  function: ['base', 'api', 'grant'],
  install: ['base', 'api', 'grant'],
  network: ['base', 'api', 'grant'],
  repo: ['base', 'api', 'grant', 'network'],
  cluster: ['base', 'api', 'grant', 'network', 'install'],
  cli: ['base', 'api', 'grant', 'network', 'repo', 'cluster'],
};

// The only files that may touch files, the network, the terminal or the clock.
const MAY_DO_IO = [
  'src/function/server/**',
  'src/repo/{files,git}/**',
  'src/cluster/{authorities,client,client-library,connection,credentials,kubeconfig,proxy}.ts',
  'src/cli/*.ts',
  'src/commands/*/command.ts',
  'src/commands/can-i/open-network.ts',
  'src/commands/report/{git*.ts,page/**}',
  'src/commands/stop/stop.ts',
];
const PURE_LIBRARIES = [
  'zod',
  'yaml',
  're2js',
  'ignore',
  'ipaddr.js',
  'fastest-levenshtein',
  'node:crypto',
  'node:util',
  '@kubernetes-models/.*',
  '@crossplane-org/function-sdk-typescript',
  '@exodus/bytes/.*',
];

/** By resolved path, so that no spelling of an import gets past it. */
const boundaries = {
  create: (context) => {
    const { filename } = context;
    const partsOf = (path) => relative(join(import.meta.dirname, 'src'), path).split(sep);
    const [layer, folder] = partsOf(filename);
    const check = ({ source }) => {
      if (!source?.value.startsWith('.')) return;
      const path = resolve(dirname(filename), source.value);
      const [other, otherFolder] = partsOf(path);
      const isAllowed =
        other === 'commands'
          ? (layer === 'commands' && folder === otherFolder) || (layer === 'cli' && folder === 'program.ts')
          : other === layer || !(other in LAYERS) || (LAYERS[layer]?.includes(other) ?? other !== 'function');
      if (!isAllowed) context.report({ node: source, message: `${layer}/ may not import this.` });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};

const NO_IO = 'This file has no I/O, clock or logger: take the value as an argument.';
const pureRules = {
  'no-restricted-imports': [
    'error',
    { patterns: [{ regex: `^(?!\\.|(${PURE_LIBRARIES.join('|')})$)`, message: NO_IO }] },
  ],
  'no-restricted-globals': [
    'error',
    ...['process', 'console', 'fetch', 'performance', 'setTimeout'].map((name) => ({ name, message: NO_IO })),
  ],
  'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: NO_IO }],
  'no-restricted-syntax': [
    'error',
    { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: NO_IO },
    { selector: 'ImportExpression', message: NO_IO },
  ],
};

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
  {
    files: ['src/**/*.ts'],
    plugins: { project: { rules: { boundaries } } },
    rules: { 'project/boundaries': 'error' },
  },
  { files: ['src/**/*.ts'], ignores: MAY_DO_IO, rules: pureRules },
);
