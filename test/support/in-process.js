import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';

// The working directory and the standard streams belong to the whole process, so commands take turns.
let queue = Promise.resolve();
let program;

function capture() {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return { stream, text: () => Buffer.concat(chunks).toString() };
}

/** Replaces properties of `process`, and returns the function that puts them back. */
function replace(values) {
  const originals = {};
  for (const [name, value] of Object.entries(values)) {
    originals[name] = Object.getOwnPropertyDescriptor(process, name);
    Object.defineProperty(process, name, { value, configurable: true });
  }
  return () => Object.defineProperties(process, originals);
}

async function runNow(args, { input, cwd, env, mergeStreams }) {
  // Built by global-setup.js.
  program ??= await import(pathToFileURL(process.env.SERVICEGRANT_TEST_PROGRAM).href);
  const [stdout, stderr] = [capture(), capture()];
  const [home, exitCode] = [process.cwd(), process.exitCode];
  process.chdir(cwd);
  const restore = replace({
    stdin: Readable.from([Buffer.from(input)], { objectMode: false }),
    stdout: stdout.stream,
    stderr: (mergeStreams ? stdout : stderr).stream,
    env,
  });
  try {
    const status = await program.runCommand(args.map(String));
    return { status, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    restore();
    process.chdir(home);
    process.exitCode = exitCode;
  }
}

/** Runs a command in this process, as if its three streams were pipes. A crash rejects. */
export function runInProcess(args, options) {
  const result = queue.then(() => runNow(args, options));
  queue = result.catch(() => {});
  return result;
}
