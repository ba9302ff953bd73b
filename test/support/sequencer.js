import { BaseSequencer } from 'vitest/node';

// They mostly wait, on npm and on the server's deadlines. Started late, one would run on alone.
const LONGEST = ['test/project/install.test.js', 'test/function/server.test.js'];

/** With no earlier run to go by, Vitest takes a short file for a quick one. */
export class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONGEST.some((path) => moduleId.endsWith(path)));
    return (await super.sort(files)).toSorted((left, right) => isLong(right) - isLong(left));
  }
}
