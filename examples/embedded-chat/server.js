// The back end serves the page, and trades its API key for a visitor's tenant token. The chat itself does not pass through it.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { Client } from '@archmax/client'

const { ARCHMAX_SERVER: server, ARCHMAX_TOKEN: key, PORT: port = '3000' } = process.env
if (!server || !key) {
  console.error("Set ARCHMAX_SERVER to the server's address, and ARCHMAX_TOKEN to an API key.")
  process.exit(2)
}
const archmax = new Client({ server, token: key })
const chat = { agent: 'shop', environment: 'main', workflow: 'support' }

const file = (path, type) => ({ type, content: readFileSync(new URL(path, import.meta.url)) })
const files = new Map([
  ['/', file('page/index.html', 'text/html; charset=utf-8')],
  ['/chat.css', file('page/chat.css', 'text/css')],
  ['/chat.js', file('dist/chat.js', 'text/javascript')],
])
const policy = `default-src 'self'; connect-src 'self' ${new URL(server).origin}`

// Put your own sign-in here. Whoever can choose a tenant's id can read that tenant's chats, so this one cannot be guessed.
function visitorOf(request, response) {
  const id = /(?:^|; )visitor=([0-9a-f-]{36})(?:;|$)/.exec(request.headers.cookie ?? '')?.[1] ?? randomUUID()
  response.setHeader('Set-Cookie', `visitor=${id}; HttpOnly; SameSite=Strict; Path=/`)
  return `visitor-${id}`
}

async function grant(request, response) {
  try {
    const { token, expiresAt } = await archmax.grantTenant({ ...chat, tenantId: visitorOf(request, response) })
    response.writeHead(200, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' })
    response.end(JSON.stringify({ ...chat, server, token, expiresAt }))
  } catch (error) {
    console.error(`No token was granted: ${error.message}`)
    response.writeHead(502).end()
  }
}

const site = createServer((request, response) => {
  if (request.method === 'POST' && request.url === '/token') return grant(request, response)
  const found = request.method === 'GET' && files.get(request.url)
  if (!found) return response.writeHead(404).end()
  response.writeHead(200, { 'Content-Type': found.type, 'Content-Security-Policy': policy }).end(found.content)
})
site.listen(Number(port), '127.0.0.1', () => console.log(`The shop is at http://127.0.0.1:${site.address().port}`))
