import { isDeepStrictEqual } from 'node:util';
import { withAnswers } from '../support/server.js';

const MAX_CALLS = 5;

/** Every response of one reconcile. Crossplane calls again until the function asks for the same as before. */
export async function passesOf(connection, request, objects, dialect) {
  const passes = [await connection.call(request)];
  const isSettled = ({ requirements }) =>
    !requirements || isDeepStrictEqual(requirements, passes.at(-2)?.requirements);
  while (!isSettled(passes.at(-1))) {
    if (passes.length === MAX_CALLS) throw new Error('The requirements never settle.');
    passes.push(await connection.call(withAnswers(request, passes.at(-1), objects, dialect)));
  }
  return passes;
}
