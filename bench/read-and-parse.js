// The least that any checker must do, with the YAML library that the product uses.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

const [root] = process.argv.slice(2);
const documents = readdirSync(root, { recursive: true })
  .filter((path) => path.endsWith('.yaml'))
  .flatMap((path) =>
    parseAllDocuments(readFileSync(join(root, path), 'utf8')).map((document) => document.toJS()),
  );
console.log(documents.length);
