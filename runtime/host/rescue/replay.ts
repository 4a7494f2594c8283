import { loadOnce } from '../../data/load-once.js';
import type { StoredRun } from '../../workflow/resume.js';
import type { Details } from '../instance/details.js';

const loadPlanner = loadOnce(() => import('../../workflow/rescue/replay.js'));

/** How to replay a run whose `Retried` needs a plan. */
export async function replayOf({ replan }: Details): Promise<StoredRun['replay']> {
  return replan && (await loadPlanner()).replayForRetry(replan);
}
