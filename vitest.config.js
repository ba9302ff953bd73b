import { defineConfig } from 'vitest/config';

const shared = {
  globalSetup: 'test/support/global-setup.js',
  testTimeout: 60_000,
  hookTimeout: 180_000,
  // Node loads the bundle that runs commands in-process as it is, with no transform.
  server: { deps: { external: [/\/servicegrant-tests-[^/]+\/program\//] } },
};
// These start servers and outside programs, one file at a time. Each has an npm script of its own.
const suites = ['browser', 'cluster', 'crossplane', 'envoy', 'controllers', 'image', 'workflows'];

export default defineConfig({
  // Not under node_modules, which checkouts may share.
  cacheDir: 'build/vitest',
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'unit',
          // A worker loads each library once, not once for each file.
          isolate: false,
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
