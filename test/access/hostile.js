/** Text that means something to a terminal, Markdown, a spreadsheet, Graphviz, Mermaid or XML. */
export const HOSTILE =
  '=1+1;@x,"]; evil -> x [a="\\N\\" `|</a><script>&lt;&#0;&bad;\u001b[2J\u009b\u202e\uffff\nend\\';

/** What must never reach a terminal as it is. */
export const CONTROL = /(?!\n)[\p{Cc}\p{Cf}]/u;
