import { join, win32 } from 'node:path';
import type { Client, PluginSetup } from '../../clients/client';
import { formatJsonFile } from '../../clients/common';
import { getConfigDirectoryEnv } from '../../platform/fs/paths';

/** The program that runs the plugin: Node, or the editor's own runtime. */
export interface Runtime {
  path: string;
  electron: boolean;
}

export const launcherFile = 'bin/binnacle';

const runtimeMissingMessage =
  'Binnacle is off, since the Node.js or editor that it was installed with is gone. Open the editor, or run binnacle install again.';

export function getCurrentRuntime(): Runtime {
  // A snap's revision directory is deleted by a later update, so use `current`.
  const path = process.execPath.replace(/^(.*\/snap\/[^/]+)\/x?\d+\//, '$1/current/');
  return { path, electron: 'electron' in process.versions };
}

/** Warns if `path` is in an AppImage, which is unmounted on exit, or a Flatpak, which a terminal cannot access. */
export function getRuntimeWarning({ path }: Runtime): string | undefined {
  const isSandboxed = path.includes('/.mount_') || (Boolean(process.env.FLATPAK_ID) && path.startsWith('/app/'));
  return isSandboxed
    ? 'This editor’s own runtime cannot be reached from outside it, so the agent needs Node.js 20 or later on its PATH.'
    : undefined;
}

export function quoteShellArgument(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The script falls back to `node` on PATH if `runtime` is missing, as after an update of Node or a remote editor. */
export function generateShellLauncher(runtime: Runtime, client: Client): string {
  return `#!/bin/sh
runtime=${quoteShellArgument(runtime.path)}
[ -x "$runtime" ] || runtime=node
if ! command -v "$runtime" >/dev/null; then
  [ "$1 $2" = 'hook start' ] && echo ${quoteShellArgument(JSON.stringify(client.warning(runtimeMissingMessage)))}
  [ "$1" = hook ] && exit
  echo ${quoteShellArgument(runtimeMissingMessage)} >&2
  exit 1
fi
# Hooks use no network, and loading certificates would double their time.
[ "$1" = hook ] && unset NODE_EXTRA_CA_CERTS NODE_OPTIONS
${runtime.electron ? 'ELECTRON_RUN_AS_NODE=1 ' : ''}exec "$runtime" "\${0%[/\\\\]*}/../dist/cli.js" "$@"
`;
}

/**
 * cmd decodes this file in the console's code page, which corrupts non-ASCII characters. These mostly occur in the home
 * directory's name, which a launcher-relative path omits. For any others, the script switches to UTF-8.
 */
function generateWindowsLauncher(runtime: Runtime, client: Client, root: string): string {
  const relativePath = win32.relative(win32.join(root, 'bin'), runtime.path).replaceAll('%', '%%');
  const assignment = `set "runtime=${win32.isAbsolute(relativePath) ? '' : '%~dp0'}${relativePath}"`;
  const utf8Assignment = [
    `for /f "tokens=2 delims=:." %%p in ('chcp') do set page=%%p`,
    'chcp 65001 >nul',
    assignment,
    'chcp %page% >nul',
  ];
  const lines = [
    '@echo off',
    'setlocal',
    ...(/^[ -~]*$/.test(relativePath) ? [assignment] : utf8Assignment),
    'if not exist "%runtime%" for %%n in (node.exe) do set "runtime=%%~$PATH:n"',
    'if not defined runtime goto gone',
    ...(runtime.electron ? ['set ELECTRON_RUN_AS_NODE=1'] : []),
    '"%runtime%" "%~dp0..\\dist\\cli.js" %*',
    'exit /b %errorlevel%',
    ':gone',
    `if "%~1 %~2"=="hook start" echo ${JSON.stringify(client.warning(runtimeMissingMessage))}`,
    'if "%~1"=="hook" exit /b 0',
    `echo ${runtimeMissingMessage} 1>&2`,
    'exit /b 1',
  ];
  return `${lines.join('\r\n')}\r\n`;
}

/** Returns the launcher files, keyed by path relative to `root`. They expect the bundles in `root`/dist. */
export function generateLauncherFiles(runtime: Runtime, client: Client, root: string): Record<string, string> {
  return {
    // Forces CommonJS, regardless of any package.json in an ancestor directory.
    'dist/package.json': formatJsonFile({ type: 'commonjs' }),
    [launcherFile]: generateShellLauncher(runtime, client),
    ...(process.platform === 'win32' && { [`${launcherFile}.cmd`]: generateWindowsLauncher(runtime, client, root) }),
  };
}

/** Returns the commands by which `client` starts the launcher in `root`. */
export function createLaunchCommands(
  client: Client,
  root: string,
  platform = process.platform,
): Omit<PluginSetup, 'version' | 'skills'> {
  const isWindows = platform === 'win32';
  const launcher = isWindows ? win32.join(root, `${launcherFile}.cmd`) : join(root, launcherFile);
  const getCommand: PluginSetup['start'] = (...args) =>
    isWindows ? { command: 'cmd.exe', args: ['/d', '/c', 'call', launcher, ...args] } : { command: launcher, args };
  // The Windows form is valid in both cmd and PowerShell. In the POSIX form, `exec` makes the client the hook's parent.
  // A failing hook can deny an edit, so both exit with code 0 if the launcher is missing.
  const program = isWindows
    ? `cmd /d /c if exist "${launcher}" call "${launcher}"`
    : `[ -x ${quoteShellArgument(launcher)} ] || exit 0; exec ${quoteShellArgument(launcher)}`;
  return {
    start: getCommand,
    hookLine: (eventType) => `${program} hook ${eventType} --agent ${client.name}`,
    server: { ...getCommand('mcp', '--agent', client.name), env: getConfigDirectoryEnv() },
  };
}
