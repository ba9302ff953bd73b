import { expect, test } from 'vitest';
import { CILIUM_POLICIES } from '../../src/api/kinds.ts';
import { readCiliumConfig } from '../../src/cluster/cilium-settings.ts';
import { readGeneratedObject } from '../../src/cluster/generated.ts';
import { readLiveGrant } from '../../src/cluster/grant.ts';
import { parseObject } from '../../src/cluster/object.ts';
import { readLiveCeiling } from '../../src/cluster/stops.ts';
import { readPod } from '../../src/cluster/requests.ts';

const FIELDS = {
  metadata: ['namespace', 'generation', 'labels', 'annotations', 'finalizers', 'ownerReferences'],
  spec: ['subject', 'expiresAt', 'crossplane', 'ingress', 'from', 'appliesTo', 'deniedTeams', 'containers'],
  status: ['conditions'],
};

test.for([[null], [7], [[null]], [{ toString: 1 }], [[{ toString: 1, type: '__proto__' }]]])(
  'a live object is read, and keeps its name, with %j in its fields',
  ([junk]) => {
    const fill = (section) => Object.fromEntries(FIELDS[section].map((key) => [key, junk]));
    const metadata = { ...fill('metadata'), name: 'servicegrant-a-ingress' };
    for (const item of [
      { metadata, spec: junk, status: junk, data: junk },
      { metadata, spec: fill('spec'), status: fill('status') },
    ]) {
      const object = parseObject(item, CILIUM_POLICIES);
      expect(object).toMatchObject({ name: metadata.name, finalizers: [] });
      expect(readGeneratedObject(object)).toMatchObject({ grantName: 'a', hasLabelOrOwner: false });
      expect(readLiveGrant(object)).toMatchObject({ teams: [], state: 'Pending', expiresAt: undefined });
      expect(readLiveCeiling(object)).toMatchObject({ stop: undefined, denied: [] });
      expect(readCiliumConfig(object).data).toEqual({});
      expect(readPod(object)).toMatchObject({ ports: [], document: { value: undefined } });
    }
    expect(parseObject(junk, CILIUM_POLICIES).name).toBe('');
  },
);
