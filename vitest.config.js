import { defineConfig } from 'vitest/config';
import { useCompiledSource, YAML } from './test/support/compiled-source.js';
import { LongestFirst } from './test/support/sequencer.js';

const shared = {
  globalSetup: 'test/support/global-setup.js',
  testTimeout: 60_000,
  hookTimeout: 180_000,
  // Node loads what global-setup.js has built as it is, with no transform.
  server: { deps: { external: [/\/servicegrant-tests-[^/]+\/program\//] } },
};
// These start servers and outside programs, one file at a time. Each has an npm script of its own.
const suites = ['browser', 'cluster', 'crossplane', 'envoy', 'controllers', 'image', 'workflows'];

export default defineConfig({
  // Not under node_modules, which checkouts may share.
  cacheDir: 'build/vitest',
  test: {
    // The default leaves a core for Vitest itself, which on two cores is half of them.
    maxWorkers: '100%',
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        plugins: [useCompiledSource],
        resolve: { alias: { yaml: YAML } },
        test: {
          ...shared,
          name: 'unit',
          // A worker loads each library once, not once for each file.
          isolate: false,
          // Most of what a test allocates dies young, if it is given the room, and no core is idle to collect it.
          execArgv: ['--min-semi-space-size=64', '--max-semi-space-size=64', '--single-threaded-gc'],
          include: ['test/**/*.test.js'],
          exclude: suites.map((name) => `test/${name}/**`),
        },
      },
      ...suites.map((name) => ({
        test: {
          ...shared,
          name,
          include: [`test/${name}/*.test.js`],
          fileParallelism: false,
          testTimeout: 240_000,
        },
      })),
    ],
  },
});
