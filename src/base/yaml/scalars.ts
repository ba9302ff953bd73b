const KEYWORDS = new Map<string, unknown>([
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
  ...['true', 'True', 'TRUE'].map((word) => [word, true] as const),
  ...['false', 'False', 'FALSE'].map((word) => [word, false] as const),
]);
const DECIMAL = /^[-+]?(0|[1-9]\d{0,14})$/;
const YAML_1_1_BOOLEAN = /^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$/;
const OTHER_NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[-+]?[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?|\.inf|\.nan)$/i;

/**
 * What an unquoted YAML scalar means. One that tools read differently (`no`, `010`) becomes a symbol. No
 * schema accepts a symbol, so it is refused in any field that we read and harmless in those that we ignore.
 */
export function resolvePlain(source: string): unknown {
  if (KEYWORDS.has(source)) return KEYWORDS.get(source);
  if (DECIMAL.test(source)) return Number(source);
  const isNumber = !source.startsWith('_') && OTHER_NUMBER.test(source.replaceAll('_', ''));
  return isNumber || YAML_1_1_BOOLEAN.test(source) ? Symbol.for(source) : source;
}
