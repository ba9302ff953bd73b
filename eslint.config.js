import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// The table in docs/architecture.md.
const mayImport = {
  api: [],
  rules: ['api'],
  cilium: ['api'],
  access: ['api', 'rules'],
  manifests: ['api', 'rules'],
  gitops: ['api'],
  function: ['api', 'rules', 'cilium'],
  cli: ['api', 'rules', 'cilium', 'access', 'manifests', 'gitops'],
};
const pureLayers = ['api', 'rules', 'cilium', 'access', 'manifests'];
const pureLibraries = ['zod', 'yaml', 're2js', 'fastest-levenshtein', 'node:crypto', 'node:util'];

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
  { ignores: ['dist', 'build', '.tools'] },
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
