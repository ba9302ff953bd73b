export interface IgnoreRule {
  readonly line: number;
  readonly text: string;
  /** It starts with `!`, and brings back what an earlier rule hides. */
  readonly isException: boolean;
}

const GLOB_PART = /(?<=^|\/)\*\*\/|\*+|\[\^?[\w.-]+\]|\\?./g;

/** Reads patterns as in .gitignore, to find the last one that matches a file or a directory above it. */
export function readIgnoreRules(source: string): (path: string) => IgnoreRule | undefined {
  const rules = source.split('\n').flatMap((written, index) => {
    const text = written.trimEnd();
    if (text === '' || text.startsWith('#')) return [];
    const pattern = toPattern(text.replace(/^!/, ''));
    return pattern ? { line: index + 1, text, isException: text.startsWith('!'), pattern } : [];
  });
  return (path) => rules.findLast(({ pattern }) => pattern.test(path));
}

function toPattern(glob: string): RegExp | undefined {
  const name = glob.replace(/\/$/, '');
  const start = name.includes('/') ? '^' : '(^|/)';
  const end = glob.endsWith('/') ? '/' : '(/|$)';
  try {
    return new RegExp(start + name.replace(/^\//, '').replace(GLOB_PART, translate) + end);
  } catch {
    // A range such as [z-a] matches nothing.
    return undefined;
  }
}

function translate(part: string): string {
  if (part === '**/') return '([^/]+/)*';
  if (part.startsWith('*')) return '[^/]*';
  if (part === '?') return '[^/]';
  return part.length > 2 ? part : part.slice(-1).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
}
