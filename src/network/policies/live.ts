import type { SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';

/** Live objects as files, each named `Kind/namespace/name`. They have no lines, so every field is on line 0. */
export function liveFiles(objects: readonly unknown[]): SourceFile[] {
  return objects.map((value) => {
    const names = [
      textAt(value, 'kind'),
      textAt(value, 'metadata', 'namespace'),
      textAt(value, 'metadata', 'name'),
    ];
    const path = names.filter(Boolean).join('/');
    return { path, text: '', faults: [], documents: [{ file: path, value, lineOf: () => 0 }] };
  });
}
