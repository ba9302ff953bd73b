import { DAY } from '../../base/schema/instant.ts';
import { textAt, valueAt } from '../../base/value.ts';
import { kubectlName } from '../../cluster/object.ts';
import { diagnosis, type Diagnosis } from './finding.ts';
import type { InstallationPart } from './snapshot.ts';

const MINUTE = 60_000;
/** A run may take this long. */
const RUN_MS = 5 * MINUTE;

export function checkSweep(parts: readonly InstallationPart[], now: number): Diagnosis[] {
  const job = parts.find(({ wanted }) => wanted.kind === 'CronJob')?.live.items[0];
  if (job === undefined) return [];
  const report = (fault: string, fix: string): Diagnosis[] => {
    const message = `${fault}, so nothing ends an expired grant while Crossplane is down: ${fix}`;
    return [diagnosis(job, 'SweepNotRunning', message)];
  };
  if (valueAt(job.value, 'spec', 'suspend') === true)
    return report('is suspended', `run kubectl patch ${kubectlName(job)} -p '{"spec":{"suspend":false}}'`);

  const schedule = textAt(job.value, 'spec', 'schedule') ?? '';
  const succeededAt = textAt(job.value, 'status', 'lastSuccessfulTime');
  // One failed run is no outage: the next one is its retry.
  if (now - Date.parse(succeededAt ?? job.createdAt ?? '') <= 2 * longestGap(schedule) + RUN_MS) return [];
  const fault = succeededAt ? `has not succeeded since ${succeededAt}` : 'has never succeeded';
  return report(
    fault,
    `read the log of its last job. To find that, run kubectl describe ${kubectlName(job)}`,
  );
}

/** No two runs of a schedule are further apart than this. */
function longestGap(schedule: string): number {
  const fields = ({ '@hourly': '0 * * * *', '@daily': '0 0 * * *' }[schedule] ?? schedule).split(' ');
  const [minute = '', hour = '', day, month, weekday] = fields.map((field) => field.replace('?', '*'));
  const stepOf = (field: string, cycle: number): number =>
    field === '*' ? 1 : Number(/^\*\/(\d+)$/.exec(field)?.[1] ?? cycle);
  if (month !== '*') return 366 * DAY;
  if (day !== '*') return 62 * DAY;
  if (weekday !== '*') return 7 * DAY;
  return (hour === '*' ? stepOf(minute, 60) : stepOf(hour, 24) * 60) * MINUTE;
}
