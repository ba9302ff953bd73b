import { join } from 'node:path';
import { describe, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { layOut } from '../support/documents.js';
import { expectedPair } from '../support/expected-pair.js';
import { parseStream, writeRepository } from '../support/files.js';
import { allCases } from './cases.js';

function repositoryOf({ grant, settings, given, ceilings, environments, entries }) {
  // With no settings file at all, environments and the default tiers must still bind.
  return writeRepository(
    layOut(
      grant,
      ...((given.settings ?? given.catalog) ? [settings] : []),
      ...entries,
      ...ceilings,
      ...environments,
    ),
  );
}

describe.concurrent('render', () => {
  test.for(allCases)('$why', async (each, { expect }) => {
    const { expected, now, needsPlatform } = each;
    const root = repositoryOf(each);
    const args = ['render', join(root, 'grants'), '--now', now, ...(needsPlatform ? ['--root', root] : [])];
    const { status, stdout, stderr } = await servicegrant(args);
    expect(parseStream(stdout)).toEqual(expected.pair ? Object.values(expectedPair(expected.pair)) : []);
    expect(status).toBe(expected.pair ? 0 : 1);
    if (expected.pair) return expect(stderr).toBe('');
    expect(stderr).toMatch(new RegExp(`error ${expected.refused} at .*\\.yaml:\\d+`));
    expect(stderr).toContain(`${expected.field}: `);
    expect(stderr).toContain(expected.says ?? '');
  });
});

describe.concurrent('check', () => {
  test.for(allCases)('$why', async (each, { expect }) => {
    const { refused, field, gate } = each.expected;
    const { status, stdout } = await servicegrant([
      'check',
      repositoryOf(each),
      '--now',
      each.now,
      '--format',
      'json',
    ]);
    const { findings } = JSON.parse(stdout);

    const severities = { ...gate };
    if (refused) {
      severities[refused] = refused === 'Expired' ? 'warning' : 'error';
      // The consumer has declared a dependency that the refusal leaves unmet.
      if (refused !== 'DependencyNotDeclared' && each.environments.length > 0)
        severities.NotGranted = 'error';
      expect(findings).toContainEqual(expect.objectContaining({ reason: refused, path: field }));
    }
    expect(Object.fromEntries(findings.map(({ reason, severity }) => [reason, severity]))).toEqual(
      severities,
    );
    expect(status).toBe(Object.values(severities).includes('error') ? 1 : 0);
  });
});
