// Runs in the extension host as a test module that never resolves, and serves the benchmark's requests on loopback.
import { execFileSync } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as vscode from 'vscode';

let runs;
let markedRuns;
let stalls;
let processesStarted = 0;

function waitUntil(condition) {
  return new Promise((resolve) => {
    const listener = runs.onDidChange(checkCondition);
    function checkCondition() {
      if (!condition()) return;
      listener.dispose();
      resolve();
    }
    checkCondition();
  });
}

function readClocks() {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 };
}

function listWatches(descriptor) {
  try {
    return readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8').match(/^inotify wd/gm) ?? [];
  } catch {
    // The descriptor that readdirSync used is already closed.
    return [];
  }
}

const handlers = {
  async runsWhenReady() {
    // Polls `isActive`, because calling `activate` would change the reported activation time.
    const extension = vscode.extensions.getExtension('binnacle.binnacle');
    while (!extension.isActive) await sleep(50);
    ({ runs } = extension.exports);
    await waitUntil(() => runs.ready);
    return runs.all.length;
  },
  execute: (command, ...args) => void vscode.commands.executeCommand(command, ...args),
  complete: async (command, ...args) => void (await vscode.commands.executeCommand(command, ...args)),
  clipboard: () => vscode.env.clipboard.readText(),
  async openAt(file, line) {
    const selection = new vscode.Range(line, 1000, line, 1000);
    await vscode.window.showTextDocument(vscode.Uri.file(file), { selection, preview: false });
  },
  async setLanguage(language) {
    await vscode.languages.setTextDocumentLanguage(vscode.window.activeTextEditor.document, language);
  },
  activeText: () => vscode.window.activeTextEditor.document.getText(),
  async replaceActiveText(text) {
    const { uri, lineCount } = vscode.window.activeTextEditor.document;
    const edit = new vscode.WorkspaceEdit();
    edit.replace(uri, new vscode.Range(0, 0, lineCount, 0), text);
    await vscode.workspace.applyEdit(edit);
  },
  startGit: () => void execFileSync('git', ['--version']),
  processesStarted: () => processesStarted,
  watchCount: () =>
    existsSync('/proc/self/fdinfo') ? readdirSync('/proc/self/fdinfo').flatMap(listWatches).length : 0,

  // Each reload of a run creates a new object.
  markRuns: () => void (markedRuns = new WeakSet(runs.all)),
  filesReadSinceMark: () => runs.all.filter((run) => !markedRuns.has(run)).map(({ file }) => file),

  async quiet() {
    const deadline = performance.now() + 5000;
    for (let isBusy = true; isBusy && performance.now() < deadline;) {
      const before = performance.eventLoopUtilization();
      await sleep(200);
      isBusy = performance.eventLoopUtilization(before).utilization > 0.05;
    }
  },

  // A task delays a 1 ms timer by its duration. CPU contention does too, so the delay is capped at the CPU time used.
  watchStalls() {
    let previous = readClocks();
    const onTimer = () => {
      const now = readClocks();
      stalls.longest = Math.max(stalls.longest, Math.min(now.wall - previous.wall, now.cpu - previous.cpu));
      previous = now;
    };
    stalls = { longest: 0, timer: setInterval(onTimer, 1) };
  },
  longestStall() {
    clearInterval(stalls.timer);
    return stalls.longest;
  },

  /** In each round, writes the next of `texts` to every file, and waits until `runs` has reloaded them all. */
  async rewrite(files, roundCount) {
    for (let round = 0; round < roundCount; round++) {
      const getRoundText = ({ texts }) => texts[round % texts.length];
      for (const entry of files) writeFileSync(entry.file, getRoundText(entry));
      await waitUntil(() =>
        files.every((entry) => runs.findRunByFile(entry.file)?.binnacle.text === getRoundText(entry)),
      );
    }
  },
  heapBytes() {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    return process.memoryUsage().heapUsed;
  },
};

export function run() {
  // The editor also spawns processes from this host, to detect open ports. The stack trace identifies Binnacle's.
  const distDirectory = join(vscode.extensions.getExtension('binnacle.binnacle').extensionPath, 'dist');
  subscribe('child_process', () => new Error().stack.includes(distDirectory) && processesStarted++);
  const server = createServer(async (request, response) => {
    try {
      const [method, ...args] = await json(request);
      response.end(JSON.stringify({ answer: await handlers[method](...args) }));
    } catch (error) {
      response.end(JSON.stringify({ failure: error.stack }));
    }
  });
  server.listen(0, '127.0.0.1', () => console.log(`Probe on port ${server.address().port}`));
  return new Promise(() => {});
}
