import { join } from 'node:path';
import * as v from 'valibot';
import type { Client } from '../../clients/client';
import { isFile, readJson, readTextLossy } from '../../platform/fs/files';

/** The manifest marks the plugin directory as managed by Binnacle, and lists what was installed. */
const manifestSchema = v.object({
  version: v.string(),
  /** Distinguishes builds of the same version. */
  build: v.string(),
  runtime: v.object({ path: v.string(), electron: v.boolean() }),
  /** Paths relative to the plugin directory. */
  files: v.array(v.string()),
  /** The client's directories that the installation created. */
  folders: v.optional(v.array(v.string()), []),
  /** The key paths added to the user's settings. */
  added: v.optional(v.array(v.array(v.string())), []),
});
export type InstallManifest = v.InferOutput<typeof manifestSchema>;

export const installManifestFile = '.binnacle-install.json';

export function getPluginDirectory(client: Client): string {
  return join(client.home(), client.root);
}

export function readInstallManifest(client: Client): InstallManifest | undefined {
  return readJson(join(getPluginDirectory(client), installManifestFile), manifestSchema);
}

export function isConnected(client: Client): boolean {
  return isFile(join(getPluginDirectory(client), installManifestFile));
}

export function readBuildId(dist: string): string {
  return readTextLossy(join(dist, 'build-id'))?.trim() ?? '';
}
