import * as v from 'valibot';
import { rmSync } from 'node:fs';
import { readJson } from '../../platform/fs/files';
import { withLock } from '../../platform/fs/lock';
import { replaceJson } from '../../platform/fs/write';
import type { NoteFiles } from '../note-files';
import { createQuestionId, questionSchema, type QuestionStorage } from '../questions';
import { isSameTicket } from './ticket-keys';

const stopSchema = v.object({ ...questionSchema.entries, ticket: v.string() });
export type Stop = v.InferOutput<typeof stopSchema>;

/** The ticket that a branch is working on. It persists across sessions. */
export interface Lane {
  ticket: string;
  /** The kind of work, such as `feature` or `bug`. */
  name?: string | undefined;
  stage?: string | undefined;
}

export interface LaneAndStops {
  lane: Lane | undefined;
  /** Oldest first. They persist after the lane is cleared, so they may belong to any ticket. */
  stops: Stop[];
}

const fileSchema = v.object({
  ticket: v.optional(v.string()),
  name: v.optional(v.string()),
  stage: v.optional(v.string()),
  stops: v.optional(v.array(stopSchema), []),
  /** The legacy field of version 0.1.0, which stored a single stop. */
  stop: v.optional(v.string()),
});

type LaneFile = Pick<NoteFiles, 'lane'>;

export function readLane(files: LaneFile): LaneAndStops {
  const { ticket, name, stage, stop, stops = [] } = readJson(files.lane, fileSchema) ?? {};
  if (ticket === undefined) return { lane: undefined, stops };
  const legacyStops = stop ? [{ id: createQuestionId(ticket + stop), question: stop, ticket }] : [];
  return { lane: { ticket, name, stage }, stops: [...legacyStops, ...stops] };
}

/** Applies `change` to the stored lane and stops under a lock, and saves the result. */
export function updateLane<Changed extends LaneAndStops>(
  files: LaneFile,
  change: (previous: LaneAndStops) => Changed,
): Promise<Changed> {
  return withLock(
    files.lane,
    async (lease) => {
      const updated = change(readLane(files));
      const { lane, stops } = updated;
      if (lane || stops.length > 0) await replaceJson(files.lane, { ...lane, stops }, { private: true, lease });
      else rmSync(files.lane, { force: true });
      return updated;
    },
    { privately: true },
  );
}

/** Clears and returns the lane if `shouldClear` accepts its ticket. The stops are preserved. */
export async function clearLane(
  files: LaneFile,
  shouldClear: (ticket: string) => boolean = () => true,
): Promise<Lane | undefined> {
  const getLaneToClear = ({ lane }: LaneAndStops): Lane | undefined =>
    lane && shouldClear(lane.ticket) ? lane : undefined;
  if (!getLaneToClear(readLane(files))) return undefined;
  const { left: clearedLane } = await updateLane(files, (previous) => {
    const clearedLane = getLaneToClear(previous);
    return { lane: clearedLane ? undefined : previous.lane, stops: previous.stops, left: clearedLane };
  });
  return clearedLane;
}

/** A new stop belongs to `ticket`. */
export function createStopStorage(stops: readonly Stop[], ticket: string): QuestionStorage<Stop, Stop[]> {
  return {
    list: () => stops,
    add: (question) => [...stops, { ...question, ticket }],
    remove: (question) => stops.filter((stop) => stop !== question),
  };
}

export function filterStopsByTicket(ticket: string, stops: readonly Stop[]): Stop[] {
  return stops.filter((stop) => isSameTicket(stop.ticket, ticket));
}

export function describeLane({ ticket, name, stage }: Lane): string {
  return [ticket, name && `${name} lane`, stage && `stage: ${stage}`].filter(Boolean).join(', ');
}

export function describeStop({ id, ticket, question }: Stop): string {
  return `${id} (${ticket}): ${question}`;
}
