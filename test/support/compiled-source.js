// Vitest's own loader makes each use of an import a call to a getter, which is several times slower in a hot
// loop. So src/ is compiled once, file by file, and a test's import of a `.ts` file there is left to Node.
import { symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import { PROJECT } from './paths.js';

const SOURCE = join(PROJECT, 'src');
/** The build that ships: see scripts/build.js. */
export const YAML = join(PROJECT, 'node_modules/yaml/browser/index.js');

const compiledName = (path) => path.replace(/\.ts$/, '.mjs');

function keepImport({ kind, path }) {
  if (kind === 'entry-point' || path.endsWith('.json')) return undefined;
  return { path: path === 'yaml' ? YAML : compiledName(path), external: true };
}

export async function compileSource(outdir) {
  await build({
    absWorkingDir: PROJECT,
    entryPoints: ['src/**/*.ts'],
    outbase: 'src',
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    sourcemap: 'inline',
    sourcesContent: false,
    plugins: [{ name: 'keep-imports', setup: ({ onResolve }) => onResolve({ filter: /./ }, keepImport) }],
  });
  symlinkSync(join(PROJECT, 'node_modules'), join(outdir, 'node_modules'));
}

/** The Vite plugin that sends imports to what global-setup.js has compiled. */
export const useCompiledSource = {
  name: 'use-compiled-source',
  enforce: 'pre',
  resolveId(id, importer) {
    if (!importer || !id.endsWith('.ts')) return undefined;
    const path = resolve(dirname(importer), id);
    if (!path.startsWith(SOURCE + sep)) return undefined;
    return join(process.env.SERVICEGRANT_TEST_SOURCE, compiledName(relative(SOURCE, path)));
  },
};
