import { layOut } from '../../support/documents.js';

export const NOW = '2027-01-01T00:00:00Z';
export const WHOLE_PORT = { http: undefined };

export const words = (line) => line.split(' ');
export const routes = (...texts) => texts.map(words).map(([method, path]) => ({ method, path }));
export const gitops = (...documents) => ({ 'grants/.gitkeep': '', ...layOut(...documents) });
export const mapped = (table, make) =>
  Object.fromEntries(Object.entries(table).map(([key, each]) => make(key, each)));

/** One scenario for each command line. `pin` is a key of PINS in observe.js. */
export const scenarios = (pin, ...lines) => lines.map((line) => ({ name: line, args: words(line), pin }));
