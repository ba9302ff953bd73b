export const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** Values that aliases may add to one file. */
export const MAX_ALIASED_VALUES = 1_000_000;
export const MAX_DEPTH = 64;
