import { expect, test } from 'vitest';
import { run } from '../support/command.js';
import { requireTool } from '../support/processes.js';

test.for(['.github/workflows/release.yaml', 'examples/gitops/.github/workflows/grants.yaml'])(
  '%s passes actionlint',
  async (file) => {
    expect(await run(requireTool('actionlint'), [file])).toEqual({ status: 0, stdout: '', stderr: '' });
  },
);
