import { join } from 'node:path';

export const PROJECT = join(import.meta.dirname, '../..');
export const DIST = join(PROJECT, 'dist');
export const COMMAND = join(DIST, 'servicegrant.js');
export const SERVER = join(DIST, 'function-servicegrant.js');
export const EXAMPLE = join(PROJECT, 'examples/gitops');
export const CASES = join(PROJECT, 'test/cases');
