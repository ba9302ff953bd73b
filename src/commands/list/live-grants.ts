import { grantKind } from '../../api/kinds.ts';
import type { Settings } from '../../api/settings.ts';
import type { Cluster } from '../../cluster/client.ts';
import { compareWithGit, liveRow, type AuditRow } from '../../cluster/listing.ts';
import type { GrantEntry } from '../../grant/entry.ts';

/** The live grants. Given git's, each row also says how the two compare. */
export async function listLiveGrants(
  cluster: Cluster,
  settings: Settings,
  committed?: readonly GrantEntry[],
): Promise<AuditRow[]> {
  const live = await cluster.list(grantKind(settings.apiGroup));
  return committed
    ? compareWithGit(live, committed, settings)
    : live.map((document) => liveRow(document, settings));
}
