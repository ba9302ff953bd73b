import { CST, Lexer } from 'yaml';
import { MAX_VALUES } from './limits.ts';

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
