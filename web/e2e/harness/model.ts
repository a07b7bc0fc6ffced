import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

export interface ModelRequest {
  model: string
  messages: { role: string; content: unknown }[]
  tools?: { function: { name: string } }[]
}

/** Text, a tool call, or both in that order. */
export interface ModelChunk {
  say?: string
  tool?: string
  args?: object
}

/** An async generator streams, and can wait for the test between two chunks. */
export type Script = (request: ModelRequest) => ModelChunk | AsyncIterable<ModelChunk>

export async function listen(answer: RequestListener) {
  const server = createServer(answer).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const stop = () => {
    server.closeAllConnections()
    server.close()
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop }
}

async function* events(script: Script, request: ModelRequest) {
  const answer = script(request)
  let calls = 0
  for await (const { say, tool, args = {} } of Symbol.asyncIterator in answer ? answer : [answer]) {
    const call = tool && [{ index: calls++, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } }]
    yield { choices: [{ index: 0, delta: { content: say, tool_calls: call } }] }
  }
  yield {
    choices: [{ index: 0, delta: {}, finish_reason: calls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: 1200, completion_tokens: 80 },
  }
}

/** A scripted model behind an OpenAI-compatible endpoint. A test sets its `script`, or a `refusal` for every call. */
export async function startModel() {
  const model = { script: (() => ({ say: 'This is a scripted answer.' })) as Script, refusal: '' }
  const endpoint = await listen((request, response) => {
    if (request.method === 'GET') {
      const known = request.headers.authorization !== 'Bearer wrong'
      response
        .writeHead(known ? 200 : 401)
        .end(JSON.stringify(known ? { data: [{ id: 'scripted' }, { id: 'other' }] } : { error: { message: 'Wrong key.' } }))
      return
    }
    if (model.refusal) {
      response.writeHead(400).end(JSON.stringify({ error: { message: model.refusal } }))
      return
    }
    void json(request).then(async (body) => {
      response.setHeader('Content-Type', 'text/event-stream')
      for await (const event of events(model.script, body as ModelRequest)) response.write(`data: ${JSON.stringify(event)}\n\n`)
      response.end('data: [DONE]\n\n')
    })
  })
  return Object.assign(model, endpoint)
}
