import { formatLocalMinute } from '../../common/dates';
import { BinnacleError } from '../../common/errors';
import { toSingleLine, truncateText } from '../../common/strings';
import { appendLines } from '../../platform/fs/write';
import { redactSecrets } from '../../secrets/redact';
import { listBranchNotes } from '../branch-index';
import { claimNotePaths, type BranchFiles, type NotePaths } from '../note-paths';
import { assertNotesUnchanged, type ExpectedNotesState } from '../preconditions';
import { addQuestion, resolveQuestion, selectQuestionToAnswer } from '../questions';
import {
  createStopStorage,
  filterStopsByTicket,
  readLane,
  updateLane,
  type Lane,
  type LaneAndStops,
  type Stop,
} from './lane';
import { getHandoffFile, resolveTicketKey } from './records';
import { isSameTicket } from './ticket-keys';
import { getCurrentTicket } from './tickets';

export interface LogRequest {
  text: string;
  /** A `stop` stays open until the user answers it. */
  kind: 'step' | 'stop' | 'answer';
  /** The id of the stop that an answer is for. */
  question?: string | undefined;
  ticket?: string | undefined;
  lane?: string | undefined;
  stage?: string | undefined;
  basis?: ExpectedNotesState | undefined;
}

export interface LogResult extends LaneAndStops {
  ticket: string;
  file: string;
  answered: Stop | undefined;
  /** Whether a secret was masked in the line. */
  redacted: boolean;
}

/** Appends a line to the ticket's handoff file. Secrets are masked, because that file is meant to be committed. */
export async function logTicket(directory: string, request: LogRequest): Promise<LogResult> {
  const { kind } = request;
  if (!request.text.trim()) throw new BinnacleError('empty-text', 'The line is empty.');
  if (request.question !== undefined && kind !== 'answer')
    throw new BinnacleError('usage', 'Only an answer can name a question.');
  // Redact before joining the lines, because secret detection uses line boundaries.
  const text = toSingleLine(await redactSecrets(request.text));
  const notePaths = await claimNotePaths(directory);
  assertNotesUnchanged(notePaths, request.basis);
  const { stop: answered, branch = notePaths } = (kind === 'answer' && selectStopToAnswer(notePaths, request)) || {};
  const ticket = answered?.ticket ?? resolveTicketKey(notePaths, request.ticket);
  const file = getHandoffFile(notePaths, ticket);
  // Answering a stop of a previous ticket does not switch the branch back to that ticket.
  const updatesLane = !answered || isSameTicket(ticket, getCurrentTicket({ ...branch, records: notePaths.records }));
  const questionSuffix = answered ? ` (asked: ${truncateText(await redactSecrets(answered.question), 200)})` : '';
  const stage = toSingleLine(await redactSecrets(request.stage ?? ''));

  await updateLane(branch, (previous) => {
    const storage = createStopStorage(previous.stops, ticket);
    let { stops } = previous;
    // Throws if another process has answered it meanwhile.
    if (answered) stops = resolveQuestion(storage, answered.id).state;
    if (kind === 'stop') stops = addQuestion(storage, text, listRepoStops(notePaths)).state;
    const existingLane = isSameTicket(previous.lane?.ticket, ticket) ? previous.lane : undefined;
    const lane: Lane = {
      ticket,
      name: toSingleLine(request.lane ?? '') || existingLane?.name,
      stage: stage || existingLane?.stage,
    };
    appendLines(
      file,
      `- ${formatLocalMinute()} ${kind}${lane.stage ? ` (${lane.stage})` : ''}: ${text}${questionSuffix}\n`,
    );
    return { lane: updatesLane ? lane : previous.lane, stops };
  });
  return { ticket, file, ...readLane(notePaths), answered, redacted: text !== toSingleLine(request.text) };
}

function listOpenStops(notePaths: NotePaths): { stop: Stop; branch: BranchFiles }[] {
  return listBranchNotes(notePaths).flatMap((branch) => readLane(branch).stops.map((stop) => ({ stop, branch })));
}

function listRepoStops(notePaths: NotePaths): Stop[] {
  return listOpenStops(notePaths).map(({ stop }) => stop);
}

/** Searches the current branch, or every branch if `request` names a stop or a ticket, whose branch may be deleted. */
function selectStopToAnswer(
  notePaths: NotePaths,
  request: LogRequest,
): { stop: Stop; branch: BranchFiles } | undefined {
  const isExplicit = (request.question ?? request.ticket) !== undefined;
  const open = listOpenStops(notePaths).filter(({ branch }) => isExplicit || branch.lane === notePaths.lane);
  const stops = open.map(({ stop }) => stop);
  const candidates =
    request.ticket === undefined ? stops : filterStopsByTicket(resolveTicketKey(notePaths, request.ticket), stops);
  const chosen = selectQuestionToAnswer(candidates, request.question);
  return open.find(({ stop }) => stop === chosen);
}
