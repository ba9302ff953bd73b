import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What the release gave, as record.js wrote it. */
export function recorded(name) {
  return JSON.parse(readFileSync(join(import.meta.dirname, 'recorded', `${name}.json`), 'utf8'));
}
