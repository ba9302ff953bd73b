import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, servicegrantTranscript } from './command.js';
import { temporaryDirectory } from './files.js';
import { COMMAND, PROJECT } from './paths.js';
import { QUICK_START } from './processes.js';

/** A page's commands with what it shows of each, and a copy of the example that they run in. */
export function openTranscript(page) {
  const text = readFileSync(join(PROJECT, page), 'utf8');
  const copy = temporaryDirectory();
  cpSync(join(PROJECT, 'examples'), copy, { recursive: true });
  const steps = [...text.matchAll(/^\$ (.*)\n([^]*?)(?=^\$ |^```)/gm)].map(([, command, shown]) => ({
    command,
    shown,
  }));
  return { steps, cwd: join(copy, /<!-- run in examples\/(\S*) -->/.exec(text)[1]) };
}

/** The shell splits every line. One that only calls the command then runs in this process. */
export async function outputOf(line, cwd) {
  const shell = async (body) => {
    const env = { ...QUICK_START, NODE: process.execPath, COMMAND };
    return (await run('sh', ['-c', `servicegrant() { ${body}; }; ${line}`], { cwd, env })).stdout;
  };
  if (!/^servicegrant [^|&;<>$`]*$/.test(line)) return shell('"$NODE" "$COMMAND" "$@" 2>&1');
  const args = (await shell(`printf '%s\\0' "$@"`)).split('\0').slice(0, -1);
  return servicegrantTranscript(args, { cwd });
}
