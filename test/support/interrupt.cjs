// Preloaded into the command line. It signals its own process just before the rename that INTERRUPT names, as in
// "SIGKILL 3" for the third or "SIGSTOP binnacle.md" for the first of that file.
// Every atomic write ends with a rename.
const fs = process.getBuiltinModule('node:fs');
const [signal, trigger] = process.env.INTERRUPT.split(' ');
const rename = fs.renameSync;
let renameCount = 0;
let interrupted = false;

fs.renameSync = (from, to) => {
  const isDataFile = !to.includes('.compiled');
  if (
    isDataFile &&
    !interrupted &&
    (String(++renameCount) === trigger || [from, to].some((path) => path.endsWith(`/${trigger}`)))
  ) {
    interrupted = true;
    fs.writeSync(2, 'interrupted\n');
    process.kill(process.pid, signal);
  }
  rename(from, to);
};
