// A flag is written `--flag`, `--flag=` if it takes a value, and `--flag=choice` for each of its choices.

const UNKNOWN = '--no-such-flag';
// A missing one of these is reported ahead of an unknown flag.
const REQUIRED = {
  'servicegrant renew': ['--expires', '1d'],
  'servicegrant promote': ['--stage', 'prod'],
  'servicegrant catalog': ['--out', '.'],
  'servicegrant import': ['--out', '.'],
};

/** The flags that a help text lists, under any heading and after any other text. */
export function flagsIn(help) {
  const options = help.match(/^ {2}--?\w.*(?:\n {3,}\S.*)*/gm) ?? [];
  return options.flatMap((option) => {
    const [term] = option.trim().split(/ {2}|\n/);
    const names = term.match(/(?<![\w<-])--?[\w-]+/g);
    const choices = /choices:((?:\s+"[^"]+",?)+)/.exec(option)?.[1].match(/[\w-]+/g) ?? [];
    return [
      ...names.map((name) => (term.includes('<') ? `${name}=` : name)),
      ...names.flatMap((name) => choices.map((choice) => `${name}=${choice}`)),
    ];
  });
}

/**
 * Whether a command takes a flag, listed or not. `run(args)` runs the command. Each line ends in a usage
 * error, so the command itself never starts.
 */
export async function accepts(run, command, flag) {
  const required = REQUIRED[command] ?? [];
  if (flag.endsWith('=')) {
    const { stderr } = await run([...required, UNKNOWN, flag.slice(0, -1)]);
    return stderr.includes('argument missing');
  }
  const { status, stderr } = await run([...required, flag, UNKNOWN]);
  // --help and --version end the command first.
  return status === 0 || stderr.includes(`unknown option '${UNKNOWN}'`);
}
