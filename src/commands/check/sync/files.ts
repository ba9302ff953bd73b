import type { LocatedFinding } from '../../../api/finding.ts';
import type { SourceFile } from '../../../base/source.ts';
import { isRecord } from '../../../base/value.ts';
import { countedIn, faultOf } from './fault.ts';

const SKIP_MARKER = '+argocd:skip-file-rendering';

/** Files that the gate can read, but that a controller skips or stops at. */
export function checkFileForm(file: SourceFile): LocatedFinding[] {
  const { path, text, faults } = file;
  if (faults.length > 0) return [];
  if (path.endsWith('/.sourceignore'))
    return [
      faultOf(
        file,
        1,
        'Flux skips whatever this file names, and the gate would still count it: delete this file',
      ),
    ];
  if (path.endsWith('.json') && !isJsonObject(text)) {
    const message =
      'Argo CD stops every sync at a .json file that is not one JSON object: write strict JSON, end its name in .yaml, or delete it';
    return [faultOf(file, 1, message)];
  }
  if (countedIn(file).length === 0) return [];
  if (!/\.(ya?ml|json)$/.test(path))
    return [
      faultOf(file, 1, 'Argo CD and Flux skip a file with this ending: end its name in .yaml, in lower case'),
    ];
  const marked = text.split('\n').findIndex((line) => line.includes(SKIP_MARKER));
  if (marked < 0) return [];
  return [
    faultOf(
      file,
      marked + 1,
      `Argo CD skips a file that holds ${SKIP_MARKER}: remove those words, or delete the file`,
    ),
  ];
}

function isJsonObject(text: string): boolean {
  try {
    return isRecord(JSON.parse(text));
  } catch {
    return false;
  }
}
