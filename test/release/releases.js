import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as second from './scenarios/0be5679.js';
import * as first from './scenarios/f09d05c.js';

/** The scenarios of each release, by its commit, oldest first. */
export const RELEASES = { f09d05c: first, '0be5679': second };

export function recordingPath(commit, name) {
  return join(import.meta.dirname, 'recorded', commit, `${name}.json`);
}

/** What a release gave, as record.js wrote it. */
export function recorded(commit, name) {
  return JSON.parse(readFileSync(recordingPath(commit, name), 'utf8'));
}
