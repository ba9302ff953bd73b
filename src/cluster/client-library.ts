// Loading this in place of the whole library lets the bundle leave out its API classes, which are slow to parse.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
