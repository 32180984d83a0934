import type { ScriptedReply } from './replies';
import { mockPort } from './sandbox';

/** Offline configuration of a real client, and builders for its tool calls. */
export interface Agent {
  label: string;
  /** The contents of the user's settings files, keyed by path relative to HOME. */
  settings: Record<string, string>;
  /** Returns the arguments for a headless session, with the permissions that a user would grant interactively. */
  headless: (prompt: string, gitDirectories: string[]) => string[];
  shell: (command: string) => ScriptedReply;
  mcp: (name: string, input?: object) => ScriptedReply;
  write: (file: string) => ScriptedReply;
  replace: (file: string, from: string, to: string) => ScriptedReply;
}

const createCodexShellCall = (cmd: string) => ({ tool: 'exec_command', input: { cmd } });

export const agents: Record<string, Agent> = {
  claude: {
    label: 'Claude Code',
    settings: {},
    headless: (prompt) => ['-p', prompt, '--allowedTools', 'Bash,mcp__plugin_binnacle_binnacle'],
    shell: (command) => ({ tool: 'Bash', input: { command } }),
    mcp: (name, input = {}) => ({ tool: `mcp__plugin_binnacle_binnacle__${name}`, input }),
    write: (file_path) => ({ tool: 'Write', input: { file_path, content: 'x' } }),
    replace: (file_path, old_string, new_string) => ({ tool: 'Edit', input: { file_path, old_string, new_string } }),
  },
  codex: {
    label: 'Codex',
    settings: {
      '.codex/config.toml': `model = "gpt-5.4"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:${mockPort}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
    },
    // A test cannot approve the hooks without a terminal. The product never passes this flag.
    headless: (prompt, gitDirectories) => [
      ...['exec', '--dangerously-bypass-hook-trust', '-s', 'workspace-write'],
      ...gitDirectories.flatMap((directory) => ['--add-dir', directory]),
      prompt,
    ],
    shell: createCodexShellCall,
    mcp: (name, input = {}) => ({ tool: `mcp__binnacle.${name}`, input }),
    write: (file) => createCodexShellCall(`echo x > ${file}`),
    replace: (file, from, to) =>
      createCodexShellCall(
        `apply_patch <<'END'\n*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\nEND`,
      ),
  },
  gemini: {
    label: 'Gemini CLI',
    settings: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        model: { name: 'gemini-2.5-pro' },
      }),
    },
    headless: (prompt) => ['-p', prompt, '--approval-mode', 'yolo'],
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
    mcp: (name, input = {}) => ({ tool: `mcp_binnacle_${name}`, input }),
    write: (file_path) => ({ tool: 'write_file', input: { file_path, content: 'x' } }),
    replace: (file_path, old_string, new_string) => ({
      tool: 'replace',
      input: { file_path, old_string, new_string, instruction: 'Replace it.' },
    }),
  },
  copilot: {
    label: 'Copilot',
    settings: {},
    headless: (prompt) => ['-p', prompt, '--allow-all-tools'],
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
    mcp: (name, input = {}) => ({ tool: `binnacle-${name}`, input }),
    write: (path) => ({ tool: 'create', input: { path, file_text: 'x' } }),
    replace: (path, old_str, new_str) => ({ tool: 'edit', input: { path, old_str, new_str } }),
  },
};
