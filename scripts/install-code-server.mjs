import { codeServerInstallHint, findOrInstallCodeServer } from './editor/find-code-server.mjs';

const codeServer = findOrInstallCodeServer();
if (codeServer) {
  console.log(`code-server is at ${codeServer.entry}`);
} else {
  console.error(`code-server could not be installed. ${codeServerInstallHint}`);
  process.exitCode = 1;
}
