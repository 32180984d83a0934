import { toBinnacleError, type BinnacleErrorCode, type ErrorDataByCode, type HintedErrorCode } from '../common/errors';

/** Maps each error code whose message has no next step to one surface's hint formatter. */
export type ErrorHints = { [Code in HintedErrorCode]: (data: ErrorDataByCode<Code>) => string };

/** Returns the message of `error`, followed by the hint for its code if `hints` has one. */
export function explainError(error: unknown, hints: ErrorHints): string {
  const { code, message, data } = toBinnacleError(error);
  const errorHint = (hints as Partial<Record<BinnacleErrorCode, (data: unknown) => string>>)[code]?.(data);
  return errorHint ? `${message}${message.includes('\n') ? '\n' : ' '}${errorHint}` : message;
}
