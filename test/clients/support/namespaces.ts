import { loopbackUpCommand, namespaceFlags } from '../../../scripts/support/clients.mjs';

// The client uses /tmp regardless of HOME, so a tmpfs is mounted there. The working directory still refers to the
// host's /tmp, from which the shared entries are bind-mounted. The shell remains PID 1, to reap orphans.
const setupScript = `
set -e
${loopbackUpCommand}
node=$1 script=$2
shift 2
cd /tmp
mount -t tmpfs tmpfs /tmp
for entry; do
  mkdir "/tmp/$entry"
  mount --no-canonicalize --rbind "./$entry" "/tmp/$entry"
done
cd /
"$node" "$script"
exit
`;

/** Returns the command that runs `script` with Node. On Linux, it has separate network and PID namespaces and /tmp. */
export function buildIsolatedNodeCommand(script: string, sharedPaths: string[]): [string, string[]] {
  if (process.platform !== 'linux') return [process.execPath, [script]];
  const paths = [process.execPath, script, ...sharedPaths];
  const sharedEntries = new Set(paths.flatMap((path) => /^\/tmp\/([^/]+)/.exec(path)?.[1] ?? []));
  return ['unshare', [...namespaceFlags, 'sh', '-c', setupScript, 'sh', process.execPath, script, ...sharedEntries]];
}
