/** What a cluster answered, or why it did not. A kind that it does not serve has no items, and that is known. */
export interface ListResult {
  readonly items: readonly unknown[];
  readonly failure?: string;
  readonly isServed?: boolean;
}

export function failureOf(readings: readonly Pick<ListResult, 'failure'>[]): string | undefined {
  return readings.flatMap(({ failure }) => failure ?? []).join('; ') || undefined;
}

export function together(readings: readonly ListResult[]): ListResult {
  return {
    items: readings.flatMap(({ items }) => items),
    failure: failureOf(readings),
  };
}
