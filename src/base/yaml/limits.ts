export const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** List items and fields written in one file. Manifests reach the limit on bytes first. */
export const MAX_VALUES = 750_000;
/** Values that aliases may add to one file. */
export const MAX_ALIASED_VALUES = 1_000_000;
export const MAX_DEPTH = 64;
