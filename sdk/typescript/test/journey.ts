// sdk/clients_test.go runs this against the installed package and a real server. The Python journey takes the same steps.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ArchmaxError, Client, paginate, type SessionEvent } from '@archmax/client'
import { verifyWebhook, WebhookVerificationError } from '@archmax/client/webhooks'

const setting = (name: string) => process.env[name] ?? assert.fail(`${name} is not set`)
const token = setting('ARCHMAX_TOKEN')
const through = (address: string) => new Client({ server: setting(address), token })
const client = through('ARCHMAX_SERVER')
const desk = client.environment('desk')
const order = { workflow: 'orders', mode: 'production', message: 'Ten chairs' } as const

async function all<Item>(items: AsyncIterable<Item>) {
  const found = []
  for await (const item of items) found.push(item)
  return found
}
const stored = (events: SessionEvent[]) => events.filter((event) => event.seq)
const refused = (status: number, code: string) => (error: unknown) => {
  assert.ok(error instanceof ArchmaxError)
  assert.deepEqual([error.status, error.code], [status, code])
  return true
}

await test('a stream goes on across dropped connections and a decision', async () => {
  const { sessionId } = await desk.start(order)
  const events = []
  for await (const event of through('CUTTING_PROXY').environment('desk').events(sessionId)) {
    events.push(event)
    if (event.status === 'awaiting_decision') await desk.decide(sessionId, { to: 'confirm' })
  }
  assert.deepEqual(stored(events), await all(desk.events(sessionId)))
  assert.deepEqual(
    stored(events).map((event) => event.seq),
    stored(events).map((_, index) => index + 1),
  )
  assert.ok(events.some((event) => event.text === 'The order is confirmed.'))
  assert.equal(events.at(-1)?.status, 'completed')
  assert.deepEqual(await all(desk.events(sessionId, { after: 3 })), stored(events).slice(3))
})

await test('a stream ends at a park if it does not follow, and when it is aborted', async () => {
  const { sessionId } = await desk.start(order)
  assert.equal((await all(desk.events(sessionId, { follow: false }))).at(-1)?.status, 'awaiting_decision')
  const stop = new AbortController()
  await assert.rejects(async () => {
    for await (const event of desk.events(sessionId, { signal: stop.signal })) {
      if (event.type === 'firing-settled') setImmediate(() => stop.abort())
    }
  }, /AbortError/)
})

await test('a webhook is verified, and a changed one is refused', async () => {
  const { sessionId } = await desk.start(order)
  const sent = await fetch(`${setting('WEBHOOK_RECEIVER')}/${sessionId}`)
  const [secret, body] = [setting('WEBHOOK_SECRET'), await sent.text()]
  const event = verifyWebhook(secret, body, sent.headers)
  assert.deepEqual([event.type, event.data.sessionId], ['decision.requested', sessionId])
  assert.deepEqual(verifyWebhook(secret, Buffer.from(body), Object.fromEntries(sent.headers)), event)
  assert.throws(() => verifyWebhook(secret, body.replace('orders', 'others'), sent.headers), WebhookVerificationError)
  assert.throws(() => verifyWebhook(secret, body, {}), WebhookVerificationError)
})

await test('a file is uploaded with its fields, and read back', async () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, index) => index)
  const files = { plan: new File([bytes], 'floor plan.bin'), blank: new File([], 'blank.txt') }
  const { sessionId } = await desk.start({ ...order, message: 'Stühle\nfor two', variables: { count: 2 } }, { files, wait: true })
  const { messages, variables } = await desk.session(sessionId)
  assert.equal(messages.find((message) => message.role === 'user')?.text, 'Stühle\nfor two')
  assert.equal(variables?.count?.value, 2)
  const path = String(variables.plan?.value)
  assert.ok((await all(desk.files(sessionId))).some((file) => file.path === path))
  assert.deepEqual(new Uint8Array(await (await desk.download(sessionId, path)).arrayBuffer()), bytes)
  assert.equal((await desk.download(sessionId, String(variables.blank?.value))).size, 0)
})

await test('a start whose answer is lost fires once, and what is unsafe is not repeated', async () => {
  const losing = through('LOSING_PROXY')
  const before = await all(desk.sessions())
  const { sessionId } = await losing.environment('desk').start(order, { files: { plan: new File(['A plan'], 'plan.txt') } })
  assert.deepEqual(
    (await all(desk.sessions())).map((session) => session.sessionId),
    [sessionId, ...before.map((session) => session.sessionId)],
  )
  await assert.rejects(losing.grantTenant({ agent: 'desk', environment: 'main', tenantId: 'customer-1' }), TypeError)
})

await test('a list is read across its pages', async () => {
  const ids = (await all(desk.sessions())).map((session) => session.sessionId)
  assert.equal(ids.length, 5)
  assert.deepEqual(
    (await all(desk.sessions({ limit: 2 }))).map((session) => session.sessionId),
    ids,
  )
  const agents = await all(paginate((cursor) => client.api.GET('/agents', { params: { query: { cursor, limit: 1 } } })))
  assert.deepEqual(agents.map((agent) => agent.slug).sort(), ['desk', 'notices'])
})

await test('a waiting session takes a delivery', async () => {
  const { sessionId } = await desk.start({ ...order, message: 'Wait for the payment' }, { wait: true })
  const outcome = await desk.deliver(sessionId, { trigger: 'manual', message: 'Paid' }, { wait: true })
  assert.equal('status' in outcome && outcome.status, 'awaiting_decision')
})

await test('a tenant chats, replies, cancels and rates', async () => {
  const granted = await client.grantTenant({ agent: 'desk', environment: 'main', tenantId: 'customer-2' })
  const own = new Client({ server: setting('ARCHMAX_SERVER'), token: () => granted.token }).environment('desk')
  const { sessionId } = await own.chat('orders', { threadId: 'first', text: 'A table' }, { wait: true })
  const outcome = await own.reply(sessionId, { message: 'Any news?' }, { wait: true })
  assert.equal('reply' in outcome && outcome.reply, 'The order is being reviewed.')
  await assert.rejects(own.decide(sessionId, { to: 'confirm' }), refused(403, 'access.forbidden'))
  await own.cancel(sessionId, { wait: true })
  assert.equal((await own.feedback(sessionId, { score: 0 })).score, 0)
  assert.deepEqual(
    (await all(own.chats())).map((chat) => [chat.threadId, chat.outcome]),
    [['first', 'cancelled']],
  )
})

await test('mistakes are told, without the token', async () => {
  await assert.rejects(desk.session('missing'), refused(404, 'session.not_found'))
  await assert.rejects(desk.session('..'), RangeError)
  await assert.rejects(async () => desk.start(order, { idempotencyKey: '' }), RangeError)
  const broken = new Client({ server: setting('ARCHMAX_SERVER'), token: `${token}\nmore` })
  await assert.rejects(broken.api.GET('/me'), (error: Error) => error.message.includes('token') && !error.message.includes(token))
  // A wait of an hour is the caller's to decide on.
  await assert.rejects(through('BUSY_PROXY').api.GET('/me'), { status: 503, code: 'http.error', retryAfter: 3600 })
})
