// An MCP server on 8443 with two tools. It answers in events, or with the argument `json` in plain JSON.
import https from "node:https";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { identity, note } from "./serving.js";

const server = new McpServer({ name: "stand-in", version: "1" });
for (const name of ["search_docs", "send_mail"]) {
  server.registerTool(name, { inputSchema: { text: z.string() } }, ({ text }) => {
    note("called", name);
    return { content: [{ type: "text", text: `${name} got ${text}` }] };
  });
}
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "one", enableJsonResponse: process.argv[2] === "json" });
await server.connect(transport);
https.createServer(identity, (request, response) => transport.handleRequest(request, response)).listen(8443, "127.0.0.1", () => note("ready"));
