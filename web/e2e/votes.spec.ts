import { button, expect, inspect, link, test, type Member, type Page } from './harness'

const twoPeople = `
instructions: Refund orders.
states:
  manager:
    type: human
    title: Release the refund
    triggers: { manual: }
    instructions: Refund \${{amount}} for \${{reason}}?
    fields:
      - { name: amount, type: number, maximum: 1000, description: In pounds. }
      - { name: speed, type: string, enum: [normal, express] }
    quorum: 2
    notBy: [requester]
    timeout: { after: 24h, to: close }
    transitions:
      - { to: pay, type: approve, description: Pay it }
      - { to: close, type: reject, description: Turn it down }
  pay: { instructions: Pay. }
  close: { instructions: Close. }
`

const askedCall = `
states:
  desk:
    triggers: { manual: }
    instructions: File the order.
    tools: { allow: [{ tool: write_file, ask: { timeout: 2h } }] }
mounts: { allow_always: [{ mount: ledger, access: read_write }] }
`

async function start(owner: Member, modelUrl: string, workflow: string, variables = {}) {
  const agent = await owner.createAgent('Refunds', { template: 'blank' })
  await owner.call(`PUT ${agent.env}/storage/ledger`)
  await owner.save(agent.env, { 'workflows/refunds/workflow.yaml': workflow })
  await owner.connectModel(agent.env, modelUrl)
  await owner.publish(agent.env)
  await owner.call(`POST ${agent.env}/sessions?wait=true`, {
    workflow: 'refunds',
    mode: 'production',
    sessionId: 's',
    message: 'Go',
    variables,
  })
  return agent
}

async function vote(page: Page) {
  await page.getByRole('radio', { name: /Pay it/ }).check()
  await button(page, 'Vote').click()
}

test('two people agree on a changed amount, and the requester is told why they cannot', async ({ page, owner, model, join }) => {
  const reason = '[a scratch](https://example.com)'
  const { href } = await start(owner, model.url, twoPeople, { amount: 400, speed: 'normal', reason })
  await page.goto(`${href}/sessions/s`)
  const card = page.getByRole('region', { name: 'Release the refund' })
  await expect(card).toContainText(`Refund 400 for ${reason}?`)
  await expect(card).toContainText('You made this request, so someone else must decide it.')
  await expect(card).toContainText('No member may decide this.')
  await expect(card).toContainText(/Due in .*the session goes to close/)
  await inspect(page, 'votes-stuck')

  const ann = (await join('ann@example.com', 'operator')).page
  const bob = (await join('bob@example.com', 'operator')).page
  for (const voter of [ann, bob]) await voter.goto('/inbox')
  await expect(ann.getByLabel('amount')).toHaveValue('400')
  await vote(ann)
  await expect(ann.getByText('Nothing waits for you')).toBeVisible()

  await bob.reload()
  await expect(bob.getByRole('list', { name: 'Votes' })).toContainText('ann@example.com chose pay')
  await bob.getByLabel('amount').fill('250.5')
  await bob.getByLabel('speed').selectOption('express')
  await expect(bob.getByText('the votes so far no longer count')).toBeVisible()
  await vote(bob)
  await expect(card).toContainText('bob@example.com changed amount and speed afterwards.')

  await ann.reload()
  await expect(ann.getByLabel('amount')).toHaveValue('250.5')
  await expect(ann.getByText('Another voter changed this from 400.')).toBeVisible()
  await expect(ann.getByLabel('Changes')).toContainText('amount250.5changed from 400')
  await inspect(ann, 'votes-changed')
  await vote(ann)

  await page.getByRole('tab', { name: 'Receipts' }).click()
  const receipt = page.getByRole('article', { name: 'Receipt of Release the refund' })
  for (const fact of ['Taken', 'bob@example.com and ann@example.com', 'amount250.5changed from 400'])
    await expect(receipt).toContainText(fact)
  await inspect(page, 'votes-receipt')
})

test('a call is shown with its exact arguments, and runs as it was changed', async ({ page, owner, model }) => {
  model.script = ({ messages }) =>
    messages.some(({ role }) => role === 'assistant')
      ? { say: 'Noted.' }
      : { tool: 'write_file', args: { file_path: 'ledger/order.csv', content: 'GB33\u202e1555' } }
  const { env, href } = await start(owner, model.url, askedCall)
  await page.goto(`${href}/sessions`)
  await link(page, 'Inbox, 1 waiting').click()
  await expect(page.getByLabel('Arguments')).toHaveText('content"GB33\\u{202e}1555"file_path"ledger/order.csv"')
  await expect(page.getByText('the call is rejected')).toBeVisible()
  await inspect(page, 'asked-call')
  await button(page, 'Change the arguments').click()
  await page.getByLabel('content').fill('GB33 5551')
  await page.getByRole('radio', { name: /Make this call once/ }).check()
  await button(page, 'Decide').click()
  await expect(page.getByText('Nothing waits for you')).toBeVisible()

  await page.goto(`${href}/sessions/s`)
  await expect(page.locator('[data-status=completed]').getByRole('button', { name: /write_file/ })).toHaveCount(1)
  await page.getByRole('tab', { name: 'Receipts' }).click()
  await expect(page.getByRole('article', { name: 'Receipt of Call of write_file' })).toContainText('content"GB33 5551"changed from')
  await inspect(page, 'asked-call-receipt')
  expect(await (await page.request.get(`/api/v1${env}/storage/ledger/order.csv`)).text()).toBe('GB33 5551')
})
