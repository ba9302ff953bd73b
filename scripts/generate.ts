import { execFileSync } from 'node:child_process';
import { DEFAULT_SETTINGS } from '../src/api/settings.ts';
import { generatedFiles, writeFiles } from './generated-files.ts';
import { referencePages } from './generated-pages.ts';

const node = (...args: string[]): string => execFileSync(process.execPath, args, { encoding: 'utf8' });

writeFiles('.', generatedFiles(DEFAULT_SETTINGS));

// The reference holds the help of the programs as they are now.
node('scripts/build.js');
const pages = await referencePages({
  command: (args) => node('dist/servicegrant.js', ...args),
  server: (args) => node('dist/function-servicegrant.js', ...args),
});
writeFiles('.', pages);
