// Drives the AG-UI client: each line of the input is a message. The output has a line for
// each event as it comes, and after the run one with the messages that the client holds.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

const agent = new HttpAgent({ url: process.env.ENDPOINT_URL, headers: { Authorization: `Bearer ${process.env.ENDPOINT_KEY}` } });
const print = (value) => console.log(JSON.stringify(value));

for await (const content of createInterface({ input: process.stdin })) {
  agent.addMessage({ id: randomUUID(), role: "user", content });
  const { result } = await agent.runAgent({}, { onEvent: ({ event }) => print(event) });
  print({ type: "held", result, messages: agent.messages });
}
