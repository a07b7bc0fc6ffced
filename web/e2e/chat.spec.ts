import { gate, say } from './chat'
import { button, expect, inspect, link, test, upload, type Member } from './harness'
import { exampleFile, tab, transcript } from './invoices'

async function createHelper(owner: Member, modelUrl: string) {
  const agent = await owner.createAgent('Help Desk', { kind: 'assistant' })
  await owner.connectModel(agent.env, modelUrl)
  await owner.call(`PATCH ${agent.env}/profile`, { description: 'Answers questions about orders, deliveries and invoices.' })
  await owner.publish(agent.env)
  return agent
}

test('a chat with a file is streamed, stopped and found again', async ({ page, owner, model }) => {
  const { href } = await createHelper(owner, model.url)
  await page.goto(`${href}/chat`)
  await expect(page.getByText('Answers questions about orders')).toBeVisible()
  await upload(page, 'Attach files', 'order.txt', 'Order 311: 52 sacks of flour')
  await inspect(page, 'chat-new')

  const [listening, rest] = [page.waitForResponse('**/events?*'), gate()]
  model.script = async function* ({ messages }) {
    const last = String(messages.at(-1)?.content)
    await listening
    if (!last.includes('52 sacks')) {
      yield {
        tool: 'read_file',
        args: { file_path: /\$\{\{\w+}}/.exec(JSON.stringify(messages.findLast(({ role }) => role === 'user')))?.[0] },
      }
      return
    }
    yield { say: 'The order is for **52 sacks**' }
    await rest.opened
    yield { say: ' of flour.\n\n| Order | Sacks |\n|---|---|\n| 311 | 52 |' }
  }
  await say(page, 'What is in this order?')
  await expect(transcript(page).locator('strong')).toHaveText('52 sacks')
  await expect(transcript(page)).toContainText('order.txt')
  await inspect(page, 'chat-streaming')
  rest.open()
  await expect(transcript(page).getByRole('cell', { name: '311' })).toBeVisible()

  const never = gate()
  model.script = async function* () {
    await never.opened
    yield { say: 'Too late.' }
  }
  await say(page, 'And the price?')
  await expect(transcript(page).locator('[data-pending]')).toHaveCount(0)
  await button(page, 'Stop').click()
  await expect(transcript(page)).toContainText('Stopped')
  await inspect(page, 'chat-stopped')

  model.script = ({ messages }) => ({ say: `You have asked ${messages.filter(({ role }) => role === 'user').length} things.` })
  await link(page, 'New chat').click()
  await page.reload()
  await page.setViewportSize({ width: 390, height: 844 })
  await button(page, 'Earlier chats').click()
  await inspect(page, 'chat-earlier')
  await page.getByRole('link', { name: /What is in this order/ }).click()
  await say(page, 'How many?')
  await expect(transcript(page)).toContainText('You have asked 3 things.')
  await button(page, 'Bad chat').click()
  await expect(button(page, 'Bad chat')).toHaveAttribute('aria-pressed', 'true')
  await link(page, 'Open the session').click()
  await tab(page, 'Feedback').click()
  await expect(page.getByRole('list', { name: 'Feedback given' })).toContainText('Badowner@example.com')
})

test('a message that fails to send is kept, and is sent once', async ({ page, owner, model, faults }) => {
  faults.allow(/ERR_FAILED/)
  const { env, href } = await createHelper(owner, model.url)
  await page.goto(`${href}/chat`)
  // The server gets the message, and its answer is lost.
  await page.route('**/chat/chat', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await say(page, 'Where is my order?')
  await expect(page.getByRole('alert')).toContainText('could not be reached')
  await button(page, 'Send').click()
  await expect(transcript(page)).toContainText('scripted answer')
  await expect(button(page, 'Send')).toBeVisible()
  await expect(transcript(page).getByText('Where is my order?')).toHaveCount(1)

  await owner.call(`PATCH ${env}/profile`, { model: null })
  await owner.call(`POST ${env}/publish`, { force: true })
  await link(page, 'New chat').click()
  await say(page, 'Is anyone there?')
  await expect(page.getByRole('alert')).toContainText(/This turn failed.*No model is configured/)
  await inspect(page, 'chat-failed')
})

test('the page says why nobody can be reached, and when a chat is parked', async ({ page, owner }) => {
  const { slug, env, href } = await owner.createExample('Payables', 'invoices')
  await owner.call(`POST /agents/${slug}/environments`, { name: 'empty' })
  await page.goto(`/agents/${slug}/empty/chat`)
  await expect(page.getByText('empty has never been published')).toBeVisible()
  await inspect(page, 'chat-unpublished')

  const file = 'workflows/invoices/workflow.yaml'
  await owner.save(env, { [file]: (await exampleFile(file)).replace('chat:', 'mail:') })
  await owner.publish(env)
  await owner.save(env, { [file]: await exampleFile(file) })
  await page.goto(`${href}/chat`)
  await expect(page.getByText('No published workflow takes chats')).toBeVisible()
  await inspect(page, 'chat-no-trigger')
  await owner.publish(env)
  await page.reload()
  await say(page, 'Please pay this invoice.')
  // The server accepts it, and then finds that the invoice is missing.
  await expect(page.getByRole('alert')).toContainText(/Your message was not sent.*'invoice' is not set/)
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue('Please pay this invoice.')
  await inspect(page, 'chat-returned')
  await upload(page, 'Attach files', '2207.txt', await exampleFile('inbox/2207.txt'))
  await button(page, 'Send').click()
  await expect(transcript(page)).toContainText('Waiting for a decision')
  await expect(page.getByRole('navigation', { name: 'Earlier chats' })).toContainText('Needs a decision')
  await inspect(page, 'chat-parked')
  await link(page, 'Review').click()
  await expect(page.getByRole('group', { name: 'memo.md' })).toContainText('NF-2207')
})

const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
const fileName = '<img src=x onerror=alert(1)>.html'
const review = `states:
  read:
    triggers: { chat: }
    instructions: Read it.
    transitions: [{ to: check, description: It is read. }]
  check:
    type: human
    instructions: '${markup}'
    transitions: [{ to: done, description: '${markup}' }]
  done:
    instructions: Say so.
`

test('HTML and script from models and uploads stay text', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Reader')
  await owner.connectModel(env, model.url)
  await owner.save(env, { 'workflows/a-review/workflow.yaml': review })
  await owner.publish(env)
  model.script = async function* ({ tools = [] }) {
    if (!tools.some((tool) => tool.function.name === 'archmax_advance')) {
      yield await Promise.resolve({ say: 'It is with a person.' })
      return
    }
    yield { say: `${markup}\n\n[Click](javascript:alert(1)) ![Pixel](${model.url}/pixel.png)` }
    yield { tool: 'archmax_set_variables', args: { variables: { finding: markup, title: markup } } }
    yield { tool: 'archmax_advance', args: { to: 'check', reason: markup, evidence: [`scratchpad/attachments/${fileName}`] } }
  }
  const fetched: string[] = []
  page.on('request', (request) => fetched.push(request.url()))
  const main = page.getByRole('main')
  const expectOnlyText = async (within: typeof main, text: string) => {
    await expect(within).toContainText(text)
    await expect(main.locator('img, script, iframe, a[href^=javascript]')).toHaveCount(0)
  }

  await page.goto(`${href}/chat`)
  await upload(page, 'Attach files', fileName, `<h1>Upload</h1>${markup}`, 'text/html')
  await say(page, markup)
  await expectOnlyText(transcript(page).locator('[data-kind=agent]').first(), markup)
  await expectOnlyText(transcript(page), fileName)
  await expect(link(page, 'Click')).toHaveCount(0)
  await link(page, 'Review').click()
  await expectOnlyText(page.getByRole('group', { name: fileName }), `<h1>Upload</h1>${markup}`)
  await expectOnlyText(page.getByRole('heading', { level: 1 }), markup)
  await tab(page, 'Variables').click()
  await expectOnlyText(page.getByRole('tabpanel'), `finding${markup}`)
  await tab(page, 'Files').click()
  await expectOnlyText(page.getByRole('table'), fileName)
  expect(fetched.filter((url) => url.startsWith(model.url) || url.endsWith('/x'))).toEqual([])
})
