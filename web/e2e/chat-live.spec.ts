import { readFile } from 'node:fs/promises'
import { gate, say } from './chat'
import { button, expect, fill, inspect, link, submit, test, type Member } from './harness'
import { transcript } from './invoices'

const talker = 'instructions: Talk.\nstates: { talk: { triggers: { chat: }, instructions: Talk. } }\n'

async function createTalker(owner: Member, modelUrl: string, workflow = talker) {
  const agent = await owner.createAgent('Talker', { template: 'blank' })
  await owner.save(agent.env, { 'workflows/talk/workflow.yaml': workflow })
  await owner.connectModel(agent.env, modelUrl)
  await owner.publish(agent.env)
  return agent
}

test('an empty server leads to an answer in Chat', async ({ page, owner, model }) => {
  await page.goto('/')
  await button(page, 'New agent').click()
  await fill(page, { Name: 'First' })
  // Both clicks arrive before the page can react to the first.
  await button(page, 'Create agent').evaluate((element: HTMLElement) => {
    element.click()
    element.click()
  })
  await expect(page.getByText('This agent has no model yet')).toBeVisible()
  expect((await owner.call<{ items: unknown[] }>('GET /agents')).items).toHaveLength(1)
  await inspect(page, 'agent-no-model')
  await button(page, 'Connect a model').click()
  await expect(page.getByLabel('Base URL')).toHaveValue('https://api.openai.com/v1')
  await fill(page, { Provider: 'model', 'Base URL': model.url, 'API key': 'wrong' })
  await button(page, 'Test the key').click()
  await expect(page.getByRole('alert')).toContainText('401')
  await inspect(page, 'connect-key')
  await fill(page, { 'API key': 'right' })
  await button(page, 'Test the key').click()
  await expect(page.getByText('the 2 that the provider lists')).toBeVisible()
  await inspect(page, 'connect-model')
  await submit(page, 'Publish and chat', { Model: 'scripted' })
  await say(page, 'Hello')
  await expect(transcript(page)).toContainText('This is a scripted answer.')
})

test('connecting a model publishes nothing that someone else saved meanwhile', async ({ page, owner, model }) => {
  for (const when of ['before the test', 'after the test']) {
    const { env, href } = await owner.createAgent(when, { template: 'helpdesk' })
    const edit = () => owner.save(env, { 'workflows/talk/workflow.yaml': talker })
    await page.goto(href)
    await button(page, 'Connect a model').click()
    if (when === 'before the test') await edit()
    await fill(page, { Provider: 'model', 'Base URL': model.url, 'API key': 'right' })
    await button(page, 'Test the key').click()
    await expect(page.getByText('The key works')).toBeVisible()
    if (when === 'after the test') await edit()
    await submit(page, when === 'before the test' ? 'Save' : 'Publish and chat', { Model: 'scripted' })
    await expect(page.getByRole('link', { name: '3 pending changes' })).toBeVisible()
  }
  await expect(page.getByText('someone else has changed the draft')).toBeVisible()
})

test('a name that is taken says so', async ({ page, owner }) => {
  for (const [thing, href] of Object.entries({ agent: '/', kit: '/kits', project: '/settings/projects' })) {
    await owner.call(`POST /${thing}s`, { name: 'First' })
    await page.goto(href)
    await button(page, `New ${thing}`).click()
    await fill(page, { Name: 'first' })
    await expect(page.getByText('This name is taken')).toBeVisible()
    await inspect(page, `taken-${thing}`)
  }
})

test.describe('the demo', () => {
  test.use({ serveOptions: ['--demo'] })
  test('needs nothing but the browser', async ({ page, owner }) => {
    await owner.call('GET /agents/invoices')
    await page.goto('/agents/invoices/main/chat')
    await button(page, '2207.txt').click()
    await expect(button(page, 'Send')).toBeEnabled()
    await inspect(page, 'chat-demo')
    await say(page, 'Pay this')
    await expect(transcript(page)).toContainText('Waiting for a decision')
    await page.goto('/inbox')
    await expect(page.getByRole('list', { name: 'Decisions' }).getByRole('button').first()).toContainText('amount 1175')
    await inspect(page, 'inbox-about')
  })
})

test('a message shows its author, and its answer survives a reload, says how long it takes, and outlives Stop', async ({
  page,
  owner,
  model,
}) => {
  const { href } = await createTalker(owner, model.url)
  const more = gate()
  model.script = async function* () {
    yield { say: 'First words,' }
    await more.opened
    yield { say: ' and more.' }
    await gate().opened
  }
  await page.goto(`${href}/chat`)
  await say(page, 'Hello')
  await expect(transcript(page).getByText('First words,', { exact: true })).toBeVisible()
  await expect(transcript(page)).toContainText('owner@example.com')
  await page.reload()
  await expect(transcript(page).getByText('First words,', { exact: true })).toBeVisible()
  more.open()
  await expect(transcript(page)).toContainText(/\d s so far/)
  await inspect(page, 'chat-slow')
  await button(page, 'Stop').click()
  await expect(transcript(page)).toContainText('Stopped')
  await page.reload()
  await expect(transcript(page)).toContainText('First words, and more.Cut off')
})

test('seven running sessions in tabs leave room for other requests, and a held-up one says why', async ({ context, owner, model }) => {
  const { env, href } = await createTalker(owner, model.url, `${talker}budget: { maxConcurrentSessions: 6 }\n`)
  const end = gate()
  model.script = async function* () {
    yield { say: 'Thinking' }
    await end.opened
    yield { say: ' is done.' }
  }
  for (let i = 0; i < 7; i++) {
    const { sessionId } = await owner.call<{ sessionId: string }>(`POST ${env}/chat/talk`, { threadId: `t${i}`, text: 'Hi' })
    const page = await context.newPage()
    await page.goto(`${href}/chat/${encodeURIComponent(sessionId)}`)
    await expect(transcript(page)).toContainText(i < 6 ? 'Thinking' : 'waits its turn')
  }
  end.open()
  for (const page of context.pages().slice(-7)) await expect(transcript(page).getByText('Thinking is done.', { exact: true })).toBeVisible()
})

test('the agent’s files are downloads, and a question that gets no answer says so', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Writer')
  const file = 'workflows/announce/workflow.yaml'
  await owner.save(env, { [file]: (await owner.call<string>(`GET ${env}/files/${file}`)).replace('manual:', 'chat:') })
  await owner.connectModel(env, model.url)
  await owner.publish(env)
  const steps = [
    { tool: 'write_file', args: { file_path: 'draft.md', content: 'We close on Friday.' } },
    { tool: 'archmax_advance', args: { to: 'review', reason: 'Written', message: 'See [the draft](draft.md).' } },
  ]
  model.script = () => steps.shift() ?? { say: 'It is with the reviewer.' }
  await page.goto(`${href}/chat`)
  await say(page, 'Announce it')
  for (const name of ['the draft', 'draft.md']) {
    const [download] = await Promise.all([page.waitForEvent('download'), link(page, name).click()])
    expect(await readFile(await download.path(), 'utf8')).toBe('We close on Friday.')
  }
  model.refusal = 'The model is switched off.'
  await say(page, 'Is it short?')
  await expect(page.getByRole('alert')).toContainText(/could not answer.*The model is switched off/)
  await inspect(page, 'chat-files')
  await link(page, 'Open the session').click()
  await expect(transcript(page)).toContainText('Move toreview')
  await expect(transcript(page)).not.toContainText('archmax_advance')
  await inspect(page, 'session-story')
})
