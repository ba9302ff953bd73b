import type picocolors from 'picocolors';

export type Colours = ReturnType<typeof picocolors.createColors>;
