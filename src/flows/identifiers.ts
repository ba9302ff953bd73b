export const IDENTIFIER = '{id}';
/** Stands for a segment that was not kept, in a call with too many paths. */
export const ANY_SEGMENT = '{any}';

// None of these takes a name with a number in it, such as v1, v2beta1, oauth2 or sha256.
const SHAPES = [
  /^\d+$/,
  // ord-17, chk-1001, 2030-01-31, SHP2030A
  /^[a-z]+[-_]\d{2,}$/i,
  /^(?=.*\d{4})[-\w]+$/,
  // A UUID or a hash
  /^(?=.*\d)[-\da-f]{8,}$/i,
  // OLJCESPC7Z, a ULID
  /^(?=.*\d)[\dA-Z]{8,}$/,
  // cus_9s6XKzkNRiz8i3
  /^(?=(?:\D*\d){3})\w{16,}$/,
];

/** A guess, so whatever is made of it is shown to a person as one. */
export function looksLikeIdentifier(segment: string): boolean {
  return /\d/.test(segment) && SHAPES.some((shape) => shape.test(segment));
}

export function replaceSegments(
  path: string,
  mark: string,
  isReplaced: (segment: string) => boolean,
): string {
  return path
    .split('/')
    .map((segment) => (segment !== '' && isReplaced(segment) ? mark : segment))
    .join('/');
}
