import { join } from 'node:path';
import { run, succeed } from '../test/support/command.js';
import { ceiling, entry, environment, grant, layOut, settings } from '../test/support/documents.js';
import { writeRepository } from '../test/support/files.js';
import { COMMAND } from '../test/support/paths.js';
import { interleave, report } from './report.js';

const SERVICES = ['api', 'web', 'worker', 'search', 'store'];
const ROUNDS = 5;

/** Five grants for each environment, every one declared, under a ceiling. `port` changes one in a hundred. */
export function repository(environments, { port = 8080, catalog = false } = {}) {
  const id = (index) => `team${index % 100}/product${Math.floor((index % environments) / 100)}/dev`;
  const documents = Array.from({ length: environments }, (_, index) => {
    const targets = SERVICES.map((service, step) => `${id(index + step + 1)}/${service}`);
    const grants = targets.map((target, step) =>
      grant({
        name: `grant-${index}-${step}`,
        subject: `${id(index)}/api`,
        target,
        ports: [index % 100 === 0 ? port : 8080],
        http: [
          { method: 'POST', path: '/items' },
          { method: 'GET', path: '/items/{id}' },
        ],
        expiresAt: '2999-01-01',
        reason: 'A reason of ordinary length, for audits',
      }),
    );
    const services = Object.fromEntries(
      SERVICES.map((name) => [name, { podLabels: { 'app.kubernetes.io/name': name } }]),
    );
    const owner = catalog
      ? entry(`space-${index}`, id(index), { services })
      : environment(id(index), { services: SERVICES, dependencies: targets });
    return [owner, ...grants];
  });
  return writeRepository(
    layOut(
      ceiling({ allowedPorts: [8080, 9090], requireHttp: true }),
      settings({ catalog }),
      ...documents.flat(),
    ),
  );
}

export function seconds(...args) {
  return async () => {
    const startedAt = performance.now();
    await succeed(process.execPath, args);
    return (performance.now() - startedAt) / 1000;
  };
}

export async function benchCommands() {
  const [large, changed, small] = [repository(2000), repository(2000, { port: 9090 }), repository(200)];
  const catalogued = repository(2000, { catalog: true });
  const took = await interleave(
    {
      parse: seconds(join(import.meta.dirname, 'read-and-parse.js'), large),
      check: seconds(COMMAND, 'check', large, '--strict'),
      parseCatalog: seconds(join(import.meta.dirname, 'read-and-parse.js'), catalogued),
      checkCatalog: seconds(COMMAND, 'check', catalogued, '--strict'),
      small: seconds(COMMAND, 'check', small, '--strict'),
      'can-i': seconds(
        COMMAND,
        'can-i',
        'team0/product0/dev/api',
        'team1/product0/dev/api',
        'GET',
        '/items/1',
        '--root',
        large,
      ),
      list: seconds(COMMAND, 'list', large),
      diff: seconds(COMMAND, 'diff', large, changed),
    },
    ROUNDS,
  );
  const compare = (what, name, baseline, limit) =>
    report(what, took[name] / took[baseline], {
      unit: 'x',
      limit,
      detail: `${took[name].toFixed(2)} s / ${took[baseline].toFixed(2)} s`,
    });
  compare('check of 10,000 grants / reading and parsing them', 'check', 'parse', 2);
  compare('check of 10,000 grants / check of 1,000', 'check', 'small', 12);
  compare('the same with 2,000 entries / reading and parsing them', 'checkCatalog', 'parseCatalog', 1.7);
  compare('can-i / check', 'can-i', 'check', 1.2);
  compare('list / check', 'list', 'check', 1.2);
  compare('diff / check', 'diff', 'check', 2.5);

  const { stderr } = await run(process.execPath, [
    '--import',
    join(import.meta.dirname, 'peak-memory.js'),
    COMMAND,
    'check',
    large,
  ]);
  report('peak memory of check', (Number(stderr.split('\n').at(-1)) * 1024) / 1e6, {
    unit: ' MB',
    limit: 1000,
  });
}
