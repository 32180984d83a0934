import * as vscode from 'vscode';
import type { Services } from '../state/services';
import { timelineViewType } from './view-type';

/** Restores timeline panels after a reload. `./panel` is imported only if there is one to restore. */
export function registerTimelineSerializer(services: Services): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer(timelineViewType, {
    deserializeWebviewPanel: async (panel, state) => (await import('./panel')).restoreTimeline(services, panel, state),
  });
}
