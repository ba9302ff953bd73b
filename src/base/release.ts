import { version } from '../../package.json';

export const RELEASE: string = version;

/** What the function says of itself on a live grant, for doctor. */
export const SIGNATURE = `function-servicegrant v${RELEASE}`;
