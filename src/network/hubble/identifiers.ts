export const IDENTIFIER = '{id}';
/** Stands for a segment that was not kept, in a call with too many paths. */
export const ANY_SEGMENT = '{any}';

// None of these takes a name with a number in it, such as v1, v2beta1, oauth2 or sha256.
const SHAPES = [
  /^\d+$/,
  // ord-17, chk-1001, SHP2030A
  /^[a-z]+[-_]\d{2,}$/i,
  /^(?=.*\d{4})[-\w]+$/,
  // A UUID or a hash
  /^(?=.*\d)[-\da-f]{8,}$/i,
  // OLJCESPC7Z, a ULID
  /^(?=.*\d)[\dA-Z]{8,}$/,
  // cus_9s6XKzkNRiz8i3
  /^(?=(?:\D*\d){3})\w{16,}$/,
];

// 2024-01-01, 2024-10, 2023-05-01-preview, v20240101
const DATE = /^v?(19|20)\d\d-[01]\d(-[0-3]\d)?([-.][a-z]+)?$|^v(19|20)\d{4,6}([a-z]+\d?)?$/i;

/** Many APIs name their versions so. */
export function looksLikeDate(segment: string): boolean {
  return DATE.test(segment);
}

/**
 * A guess, so a route made from it is marked as proposed. Never the first segment, where a parameter
 * would also stand for /admin and /metrics.
 */
export function looksLikeIdentifier(segment: string, index: number): boolean {
  return (
    index > 0 && /\d/.test(segment) && !looksLikeDate(segment) && SHAPES.some((shape) => shape.test(segment))
  );
}

export function replaceSegments(
  path: string,
  mark: string,
  isReplaced: (segment: string, index: number) => boolean,
): string {
  // Splitting and joining take several times as long, for every request of a log.
  let replaced = '';
  for (let start = 0, index = -1; start <= path.length; index++) {
    const slash = path.indexOf('/', start);
    const segment = path.slice(start, slash < 0 ? path.length : slash);
    replaced += (start > 0 ? '/' : '') + (segment !== '' && isReplaced(segment, index) ? mark : segment);
    start += segment.length + 1;
  }
  return replaced;
}
