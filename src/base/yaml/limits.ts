import { CST, Lexer } from 'yaml';

/** For a file of the gitops directory, and for one document of a source. */
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** List items and fields written in the same. Manifests reach the limit on bytes first. */
export const MAX_VALUES = 750_000;
/** Values that aliases may add to it. */
export const MAX_ALIASED_VALUES = 1_000_000;
export const MAX_DEPTH = 64;

/** For one file or stream that is given as a source, such as the output of `kustomize build`. */
export const MAX_SOURCE_BYTES = 64 * 1024 * 1024;
export const MAX_SOURCE_DOCUMENTS = 100_000;
export const MAX_SOURCE_VALUES = 3_000_000;

/** Counts from the tokens alone, because the parser's tree takes about a kilobyte for each value. */
export function hasTooManyValues(text: string): boolean {
  if (text.length <= MAX_VALUES) return false;
  let values = 0;
  let openBrackets = 0;
  let previous = '';
  for (const token of new Lexer().lex(text)) {
    // What follows this marker is text, whatever it looks like.
    switch (previous === CST.SCALAR ? '' : token) {
      case '[':
      case '{':
        openBrackets += 1;
        values += 1;
        break;
      case ']':
      case '}':
        openBrackets = Math.max(0, openBrackets - 1);
        if (previous === '[' || previous === '{') values -= 1;
        break;
      case CST.FLOW_END:
        openBrackets = 0;
        break;
      case ':':
        // Between brackets, the comma or bracket before the key has counted the field.
        if (openBrackets === 0) values += 1;
        break;
      case ',':
      case '-':
      case '?':
      case '---':
      case '...':
        values += 1;
    }
    if (values > MAX_VALUES) return true;
    previous = token;
  }
  return false;
}
