// Lists the tools, then calls those that are named.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "agent", version: "1" });
const transport = new StreamableHTTPClientTransport(new URL("https://rpc.test:8443/mcp"));
await client.connect(transport);
console.log((await client.listTools()).tools.map((tool) => tool.name).join());
for (const name of process.argv.slice(2)) {
  await client.callTool({ name, arguments: { text: "hello" } }).then(
    (result) => console.log(result.content[0].text),
    (error) => console.log(error.name, error.data.code),
  );
}
await transport.terminateSession();
await client.close();
