import type { Payload, Registration } from '../../clients/client';

export type KeyPath = readonly string[];

export interface SettingsFormat {
  /** Throws if the text is not valid. */
  parse: (text: string) => Payload;
  add: (text: string, entry: Registration['entries'][number]) => string;
  /** Removes the values at or below each path for which `isManaged` is true. */
  remove: (text: string, isOurs: (path: KeyPath) => boolean) => string;
  /** A hint on how to structure the file so that it can be edited. */
  advice: string;
  /** The initial text of a new file. */
  empty: string;
}

export function detectSettingsEol(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}
