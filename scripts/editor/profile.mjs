import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const defaultSettings = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  // code-server enables auto-save by default, and desktop VS Code does not.
  'files.autoSave': 'off',
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
};

/** Creates an editor profile in `directory`, and returns the flags that select it in VS Code or code-server. */
export function createEditorProfile(directory, settings = {}, extensionsDirectory = join(directory, 'extensions')) {
  const userDataDirectory = join(directory, 'data');
  mkdirSync(join(userDataDirectory, 'User'), { recursive: true });
  writeFileSync(
    join(userDataDirectory, 'User', 'settings.json'),
    JSON.stringify({ ...defaultSettings, ...settings }, null, 2),
  );
  return [`--user-data-dir=${userDataDirectory}`, `--extensions-dir=${extensionsDirectory}`];
}
