/** What a cluster answered, or why it did not. A kind that it does not serve has no items, and that is known. */
export interface Reading {
  readonly items: readonly unknown[];
  readonly failure?: string;
  readonly isServed?: boolean;
}

export function failuresOf(...readings: readonly Reading[]): string[] {
  return readings.flatMap(({ failure }) => failure ?? []);
}

export function together(readings: readonly Reading[]): Reading {
  return {
    items: readings.flatMap(({ items }) => items),
    failure: failuresOf(...readings).join('; ') || undefined,
  };
}
