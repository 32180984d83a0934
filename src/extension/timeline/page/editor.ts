import type { PageMessage, TimelineSubject } from '../messages';
import type { ListName } from './timeline-item';

/** Identifies a button or a link across re-renders of its element. */
export interface Control {
  chapter: number;
  name: string;
}

/** VS Code unloads a hidden webview and persists only this state, also across a window reload. */
interface PageState {
  subject?: TimelineSubject;
  focused?: Control | undefined;
  /** The index of the first visible item, and its offset in pixels from the top of the viewport. */
  scroll?: { chapter: number; top: number };
  expanded?: Record<number, ListName[]>;
}

declare function acquireVsCodeApi(): {
  postMessage: (message: PageMessage) => void;
  getState: () => PageState | undefined;
  setState: (state: PageState) => void;
};

const editor = acquireVsCodeApi();

export const state: Readonly<PageState> = { ...editor.getState() };

export function savePageState(change: PageState): void {
  editor.setState(Object.assign(state, change));
}

export function postPageMessage(message: PageMessage): void {
  editor.postMessage(message);
}
