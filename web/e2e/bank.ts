import { json } from 'node:stream/consumers'
import { listen } from './harness'

/** An MCP server whose one tool refuses the key, loses its answer or pays, as a test says. */
export async function startBank() {
  const bank = { does: 'pay' as 'pay' | 'refuse' | 'hang up', payments: 0 }
  const server = await listen((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    void json(request).then((body) => {
      const { id, method } = body as { id?: number; method: string }
      if (id === undefined) return response.writeHead(202).end()
      if (method === 'tools/call' && bank.does === 'refuse') return response.writeHead(401).end('The key has expired')
      if (method === 'tools/call') bank.payments++
      if (method === 'tools/call' && bank.does === 'hang up') return response.destroy()
      const result = {
        initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'bank', version: '1' } },
        'tools/list': { tools: [{ name: 'pay', inputSchema: { type: 'object' } }] },
        'tools/call': { content: [{ type: 'text', text: 'Paid' }] },
      }[method]
      return response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }))
    })
  })
  return Object.assign(bank, server)
}
