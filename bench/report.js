export function percentile(values, share) {
  return values.toSorted((left, right) => left - right)[Math.ceil(values.length * share) - 1];
}

export function median(values) {
  return percentile(values, 0.5);
}

/** Prints one figure. Past its limit, it fails the run. */
export function report(what, value, { unit = '', limit, detail } = {}) {
  const isOver = limit !== undefined && !(value <= limit);
  if (isOver) process.exitCode = 1;
  const bound = limit === undefined ? '' : `${isOver ? 'OVER' : 'within'} ${limit}${unit}`;
  const figure = `${Number(value.toPrecision(3))}${unit}`;
  console.log(`  ${what.padEnd(58)} ${figure.padStart(9)}  ${bound.padEnd(14)} ${detail ?? ''}`.trimEnd());
}

export function skip(what, why) {
  console.log(`  SKIPPED ${what}: ${why}`);
}

/** Measures each contender in turn, round after round, so that the machine's moods fall on all alike. */
export async function interleave(contenders, rounds) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const [name, measure] of Object.entries(contenders)) samples[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}
