// A visitor uses everything on the embedded chat's page. With SCREENSHOT set to a path, the page is saved there at the end.
import assert from 'node:assert/strict'
import { Buffer } from 'node:buffer'
import { text } from 'node:stream/consumers'
import { chromium, expect as expectSoon } from '../../web/node_modules/@playwright/test/index.mjs'

const { ARCHMAX_CHROMIUM, ARCHMAX_SERVER, ARCHMAX_TOKEN, SCREENSHOT, SHOP } = process.env
const expect = expectSoon.configure({ timeout: 30_000 })

async function asOwner(path, body) {
  const response = await fetch(`${ARCHMAX_SERVER}/api/v1/agents/shop/environments/main${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${ARCHMAX_TOKEN}` },
    body: JSON.stringify(body),
  })
  assert.ok(response.ok, `${path} answered ${response.status}`)
  return response
}

const browser = await chromium.launch({ executablePath: ARCHMAX_CHROMIUM })
try {
  const page = await browser.newPage({ viewport: { width: 720, height: 900 } })
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  const button = (name) => page.getByRole('button', { name })
  const [messages, status] = [page.getByRole('log').locator('p'), page.getByRole('status')]
  const send = async (message) => {
    await page.getByLabel('Your message').fill(message)
    await button('Send').click()
  }
  // The address in angle brackets would vanish if the answer were taken as HTML.
  const answer = /^I am sorry about that\. .* <help@example\.com> if anything is missing\.$/
  const asked = 'I have asked our staff about a refund.'
  const waiting = 'Our staff have not answered yet.'
  await page.goto(SHOP)

  await page.getByLabel('Attach a file').setInputFiles({ name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('A dent') })
  await send('My table has a <b>dent</b>.\nSee the note.')
  await expect(messages).toHaveText([/<b>dent<\/b>/, answer])
  const [download] = await Promise.all([page.waitForEvent('download'), button('Download summary.txt').click()])
  assert.match(await text(await download.createReadStream()), /^Your case is recorded/)
  await button('👍 Helpful').click()
  await expect(button('👍 Helpful')).toHaveAttribute('aria-pressed', 'true')

  const [{ sessionId }] = (await (await asOwner('/sessions')).json()).items
  const path = `/sessions/${sessionId}`
  const session = await (await asOwner(path)).json()
  assert.match(session.tenantId, /^visitor-/)
  assert.equal(session.feedback[0].score, 1)
  assert.match(session.messages.find((message) => message.role === 'user').text, /\.\nSee the note/)
  assert.equal(await (await asOwner(`${path}/files/${session.variables.attachment_1.value}`)).text(), 'A dent')

  await send('I want a refund.')
  await expect(status).toHaveText('Waiting for our staff.')
  await button('Stop').click()
  await expect(status).toHaveText('Stopped.')

  // After a stop, the next message asks the staff again. The last is sent while the stream is open.
  await send('Hello again.')
  await expect(status).toHaveText('Waiting for our staff.')
  await send('Any news?')
  await expect(messages).toHaveCount(8)
  await asOwner(`${path}/decide`, { to: 'help' })
  await expect(button('Stop')).toBeDisabled()
  await expect(messages).toHaveText([/dent/, answer, /a refund/, asked, 'Hello again.', waiting, 'Any news?', waiting, answer])
  await expect(status).toBeEmpty()
  assert.deepEqual(errors, [])
  if (SCREENSHOT) await page.screenshot({ path: SCREENSHOT })
} finally {
  await browser.close()
}
