// Drives the official MCP client: a request on each line of the input, and its answer on a line of the output.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "archmax-tests", version: "1" });
const headers = { Authorization: `Bearer ${process.env.ENDPOINT_KEY}` };
await client.connect(new StreamableHTTPClientTransport(new URL(process.env.ENDPOINT_URL), { requestInit: { headers } }));

for await (const line of createInterface({ input: process.stdin })) {
  const { method, params } = JSON.parse(line);
  console.log(JSON.stringify(await client[method](params).catch((error) => ({ thrown: error.message }))));
}
await client.close();
