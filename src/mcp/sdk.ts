// The build emits this module as a separate bundle, which only the server loads.

// eslint-disable-next-line @typescript-eslint/no-deprecated -- it is meant for a server with a listing of its own
export { Server } from '@modelcontextprotocol/sdk/server/index.js';
export { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
export {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js';
export { z } from 'zod';
