import * as v from 'valibot';
import { BinnacleError } from '../common/errors';
import { formatCount, truncateText } from '../common/strings';
import { computeChecksum } from '../platform/fs/checksum';

/** A question that blocks work until the user answers it. */
export const questionSchema = v.object({ id: v.string(), question: v.string() });
export type Question = v.InferOutput<typeof questionSchema>;

/** Adapts a stored format to the functions below. `add` and `remove` return the new `State`, which the caller saves. */
export interface QuestionStorage<Open extends Question, State> {
  list: () => readonly Open[];
  add: (question: Question) => State;
  remove: (question: Open | undefined) => State;
}

/** Adds a question with an id that is unique in `storage` and among `otherQuestions`. */
export function addQuestion<Open extends Question, State>(
  storage: QuestionStorage<Open, State>,
  text: string,
  otherQuestions: readonly Question[] = [],
): { question: Question; state: State } {
  const question = {
    id: createQuestionId(crypto.randomUUID(), [...storage.list(), ...otherQuestions]),
    question: text,
  };
  return { question, state: storage.add(question) };
}

/** Removes the question that `selectQuestionToAnswer` selects for `id`. */
export function resolveQuestion<Open extends Question, State>(
  storage: QuestionStorage<Open, State>,
  id: string | undefined,
): { question: Open | undefined; state: State } {
  const question = selectQuestionToAnswer(storage.list(), id);
  return { question, state: storage.remove(question) };
}

/** Hashes `seed`. A counter would need shared state, and could reuse an old id for a new question. */
export function createQuestionId(seed: string, existingQuestions: readonly Question[] = []): string {
  const id = `q${computeChecksum(seed).slice(0, 4)}`;
  return existingQuestions.some((other) => other.id === id) ? createQuestionId(seed + id, existingQuestions) : id;
}

/** Returns the question `id`, or without `id` the only open one, or undefined if none is open. Otherwise throws. */
export function selectQuestionToAnswer<Open extends Question>(open: readonly Open[], id?: string): Open | undefined {
  const data = { questions: open.map(({ id, question }) => ({ id, question })) };
  const list = open.map(({ id, question }) => `\n${id}: ${truncateText(question, 200)}`).join('');
  if (id === undefined) {
    if (open.length < 2) return open[0];
    throw new BinnacleError('several-questions', `${formatCount(open.length, 'question')} are open:${list}`, data);
  }
  const requestedQuestion = open.find((each) => each.id === id.trim().toLowerCase());
  if (requestedQuestion) return requestedQuestion;
  throw new BinnacleError(
    'unknown-question',
    `No open question is "${truncateText(id, 20)}": it may have been answered already.${list && ` These are:${list}`}`,
    data,
  );
}
