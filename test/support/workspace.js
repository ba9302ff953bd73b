import { load } from '../../src/repo/workspace.ts';

// For tests that call the evaluator or the planner directly, on documents that are never written to a file.

export function fileOf(values, path = 'input.yaml') {
  const documents = values.map((value, index) => ({ file: path, value, lineOf: () => index + 1 }));
  return { path, text: '', faults: [], documents };
}

export function workspaceOf({ grants = [], environments = [], now = 0 }) {
  const repository = {
    settings: [],
    ceilings: [],
    grants: [fileOf(grants, 'grants.yaml')],
    environments: [fileOf(environments)],
  };
  return load({ directory: '.', repository, display: String, textOf: () => undefined }, now);
}
