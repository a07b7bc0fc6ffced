// Does the job with Deep Agents, which checkpoints each step in SQLite.
import process from "node:process";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { createDeepAgent } from "deepagents";

// Its own way of counting would download a tokenizer in the middle of the run.
ChatOpenAI.prototype.getNumTokens = (content) => Promise.resolve(String(content).length >> 2);
Object.getPrototypeOf(ChatOpenAI.prototype).getNumTokens = ChatOpenAI.prototype.getNumTokens;

const agent = createDeepAgent({
  model: new ChatOpenAI({ model: "scripted", apiKey: "none", configuration: { baseURL: process.env.ARCHMAX_API_BASE_URL } }),
  checkpointer: SqliteSaver.fromConnString("checkpoints.db"),
});

const sessions = [];
for (let id = 0; id < Number(process.argv.at(-1)); id++) {
  sessions.push(agent.invoke({ messages: "Go" }, { configurable: { thread_id: `session-${id}` }, recursionLimit: 10_000 }));
}
const [first] = await Promise.all(sessions);
process.stdout.write(`${first.messages.at(-1).text}\n`);
