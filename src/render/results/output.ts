/** The result of a command, shared by the CLI and the MCP server. */
export interface Output {
  text: () => string;
  /** The value, or a promise of it. */
  json: () => unknown;
  /** True if the command completed and found a problem, such as failing tests. */
  failed?: boolean;
}

export function createOutput(text: string, json: unknown): Output {
  return { text: () => text, json: () => json };
}
