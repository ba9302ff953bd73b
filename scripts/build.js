import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const entryPoints = {
  'function-servicegrant': 'src/server/main.ts',
  servicegrant: 'src/cli/main.ts',
};

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints,
  outdir: 'dist',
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
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
});
for (const name of Object.keys(entryPoints)) chmodSync(`dist/${name}.js`, 0o755);
// The image holds this directory alone.
writeFileSync('dist/package.json', '{ "type": "module" }\n');
