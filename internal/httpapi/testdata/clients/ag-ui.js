// Drives the AG-UI client: each line of the input is a message, or JSON with a message and a run's
// parameters. The output has a line for each event as it comes, and after the run one with the
// messages that the client holds.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

const agent = new HttpAgent({ url: process.env.ENDPOINT_URL, headers: { Authorization: `Bearer ${process.env.ENDPOINT_KEY}` } });
const print = (value) => console.log(JSON.stringify(value));

for await (const line of createInterface({ input: process.stdin })) {
  const { content, ...parameters } = line.startsWith("{") ? JSON.parse(line) : { content: line };
  if (content) agent.addMessage({ id: randomUUID(), role: "user", content });
  const { result } = await agent.runAgent(parameters, { onEvent: ({ event }) => print(event) });
  print({ type: "held", result, messages: agent.messages, interrupts: agent.pendingInterrupts });
}
