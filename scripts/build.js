// Usage: node scripts/build.js [DIRECTORY]. With a directory, it also bundles `runCommand` there, for the tests.
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const entryPoints = {
  'function-servicegrant': 'src/function/server/main.ts',
  servicegrant: 'src/cli/main.ts',
};

/** @param {string} file One of the report page's, which the command puts into its HTML as text. */
async function bundleForPage(file) {
  const entryPoints = [`src/commands/report/page/${file}`];
  const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, write: false });
  return outputFiles.map(({ text }) => text.trim()).join('');
}

const reportPage = { script: await bundleForPage('main.ts'), style: await bundleForPage('style.css') };

/** @type {import('esbuild').BuildOptions} */
const options = {
  bundle: true,
  // The Kubernetes client and Graphviz load only in the commands that use them.
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minifySyntax: true,
  minifyWhitespace: true,
  logLevel: 'warning',
  // Its Node build reads the environment at every token, and prints each one when LOG_TOKENS is set.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  define: { REPORT_PAGE: JSON.stringify(reportPage) },
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};

rmSync('dist', { recursive: true, force: true });
await build({ ...options, entryPoints, outdir: 'dist' });
for (const name of Object.keys(entryPoints)) chmodSync(`dist/${name}.js`, 0o755);
// The image holds this directory alone.
writeFileSync('dist/package.json', '{ "type": "module" }\n');

const [outdir] = process.argv.slice(2);
if (outdir)
  await build({
    ...options,
    entryPoints: ['src/cli/program.ts'],
    outdir,
    outExtension: { '.js': '.mjs' },
    // Most of a build's time. A test that calls a cluster runs dist/.
    external: ['@kubernetes/client-node'],
  });
