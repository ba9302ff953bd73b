import { DEFAULT_SETTINGS } from '../src/api/settings.ts';
import { generatedFiles, writeFiles } from './generated-files.ts';

writeFiles('.', generatedFiles(DEFAULT_SETTINGS));
