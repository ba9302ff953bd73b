// The least that any checker must do, with the build of the YAML library that the commands bundle.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from '../node_modules/yaml/browser/index.js';

const [root] = process.argv.slice(2);
const documents = readdirSync(root, { recursive: true })
  .filter((path) => path.endsWith('.yaml'))
  .flatMap((path) =>
    parseAllDocuments(readFileSync(join(root, path), 'utf8')).map((document) => document.toJS()),
  );
console.log(documents.length);
