/** In characters. Hubble's own records are about 2,000. */
export const MAX_RECORD_LENGTH = 1024 * 1024;
/** Distinct callers, callees and ports, taken together. */
export const MAX_CALLS = 100_000;
/** Distinct sets of pod labels. */
export const MAX_PEERS = 100_000;
export const MAX_NODES = 10_000;
export const MAX_PATH_LENGTH = 512;

/**
 * How many distinct requests are kept, for one call and for the whole log, before each next step: first
 * identifiers are folded, then every segment that no grant names, and then a request is only counted.
 */
export const PATH_LIMITS = {
  literal: { perCall: 100, perLog: 10_000 },
  identifiers: { perCall: 200, perLog: 80_000 },
  unnamed: { perCall: 300, perLog: 100_000 },
} as const;
