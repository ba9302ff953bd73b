// Loaded into the command with --import. It gets Ctrl-C as soon as its first new file is in place.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { linkSync } = fs;
fs.linkSync = (...paths) => {
  linkSync(...paths);
  process.kill(process.pid, 'SIGINT');
};
syncBuiltinESMExports();
