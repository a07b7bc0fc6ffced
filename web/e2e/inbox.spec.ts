import { createHash } from 'node:crypto'
import { button, expect, fill, inspect, link, listen, row, submit, test, type Member } from './harness'

const workflow = `
instructions: Pay invoices.
tools: { allow_always: [read_file] }
states:
  treasurer:
    type: human
    title: Release the payment
    triggers: { manual: }
    instructions: Check the **open items** before the money leaves.
    approvers: [payer@example.com]
    evidence: [ledger/open.csv, ledger/order.pdf]
    transitions:
      - { to: pay, type: approve, description: Pay it today }
      - { to: hold, type: reject, description: Hold it back }
  pay: { instructions: Pay., tools: { allow: [{ tool: write_file, args: { file_path: order.csv, content: '\${{iban}},\${{amount}}' } }] } }
  hold: { instructions: Hold. }
`
const openItems = 'invoice,amount\nNF-2207,1840.00\n'

async function createPayments(owner: Member, modelUrl: string) {
  const agent = await owner.createAgent('Payments', { template: 'blank' })
  await owner.save(agent.env, { 'workflows/payments/workflow.yaml': workflow })
  await owner.connectModel(agent.env, modelUrl)
  await owner.publish(agent.env)
  await owner.call(`PUT ${agent.env}/storage/ledger/open.csv`, openItems)
  const ask = (sessionId: string, title: string, mode = 'production') =>
    owner.call(`POST ${agent.env}/sessions?wait=true`, {
      workflow: 'payments',
      mode,
      sessionId,
      message: 'Pay',
      variables: { title, amount: 1840, iban: 'GB33\u202e1555' },
    })
  return { ...agent, ask }
}

test('an approver decides from the inbox on frozen evidence, and a receipt remains', async ({ page, owner, model, join }) => {
  const { env, href, ask } = await createPayments(owner, model.url)
  const payer = (await join('payer@example.com', 'operator')).page
  await ask('nf-2207', 'Invoice NF-2207 of Northfield Paper')
  await ask('trial', 'A trial of the draft', 'testing')
  await owner.call(`PUT ${env}/storage/ledger/open.csv`, 'invoice,amount\nNF-2207,99999.00\n')

  await page.goto(`${href}/sessions/nf-2207`)
  await expect(page.getByText('Only payer@example.com can decide this.')).toBeVisible()
  await expect(page.getByRole('group', { name: 'ledger/open.csv' })).toContainText('1840.00')
  await expect(button(page, 'Decide')).toHaveCount(0)
  await inspect(page, 'not-an-approver')
  await link(page, 'Inbox').click()
  await expect(page.getByText('Nothing waits for you')).toBeVisible()

  await payer.setViewportSize({ width: 390, height: 844 })
  await payer.goto(`${href}/sessions`)
  await link(payer, 'Inbox, 2 waiting').click()
  await payer.getByRole('button', { name: /NF-2207/ }).click()
  await expect(payer.getByRole('group', { name: 'ledger/open.csv' })).toContainText('1840.00')
  await expect(payer.getByRole('group', { name: 'ledger/order.pdf' })).toContainText('There was no such file')
  await expect(payer.getByLabel('Frozen values')).toHaveText('amount1840ibanGB33\\u{202e}1555')
  await expect(payer.getByRole('radio', { name: /Pay it today.*Allows write_file where file_path matches 'order.csv'/ })).toBeVisible()
  await expect(payer.getByRole('radio', { name: /Hold it back.*Allows/ })).toHaveCount(0)
  await payer.setViewportSize({ width: 1280, height: 900 })
  await inspect(payer, 'inbox')
  await payer.getByRole('radio', { name: /Pay it today/ }).check()
  await payer.getByLabel('Comment').fill('Matches <b>the order</b>')
  await button(payer, 'Decide').click()
  await expect(link(payer, 'Inbox, 1 waiting')).toBeVisible()

  await page.goto(`${href}/sessions/nf-2207`)
  await page.getByRole('tab', { name: 'Receipts' }).click()
  const receipt = page.getByRole('article', { name: 'Receipt of Release the payment' })
  const hash = createHash('sha256').update(openItems).digest('hex')
  for (const fact of ['Taken', 'payer@example.com', 'pay (approve)', 'Matches <b>the order</b>', hash, 'amount1840', 'Allows write_file'])
    await expect(receipt).toContainText(fact)
  await inspect(page, 'receipt')

  await owner.call(`DELETE ${env}/sessions/nf-2207`)
  await page.goto(`${href}/decisions`)
  await button(page, 'View decision 1 of nf-2207').click()
  await expect(receipt).toContainText(hash)
  await expect(receipt.getByRole('link')).toHaveCount(0)
  await inspect(page, 'receipt-of-deleted')
})

test('channels are added, tested, show their last result, and are deleted', async ({ page, owner, model }) => {
  const { env, href, ask } = await createPayments(owner, model.url)
  const receiver = await listen((request, response) => response.writeHead(request.url === '/slack' ? 200 : 503).end())
  await page.goto(`${href}/environment`)
  await link(page, 'Notifications').click()
  await button(page, 'Add channel').click()
  await page.getByLabel('A session failed').uncheck()
  await inspect(page, 'channel-dialog')
  await submit(page, 'Save channel', { Name: 'finance', 'Incoming webhook’s URL': `${receiver.url}/slack` })
  await button(page, 'Send test').click()
  await expect(page.getByText('The test message was delivered.')).toBeVisible()
  await button(page, 'Edit').click()
  await page.getByLabel('Include testing sessions').check()
  await submit(page, 'Save channel')
  expect(await owner.call(`GET ${env}/channels/finance`)).toMatchObject({
    testing: true,
    events: ['decision.requested', 'release.requested', 'effect.unknown', 'cap.reached', 'rollout.rolled_back'],
  })

  await button(page, 'Add channel').click()
  await page.getByLabel('Send to').selectOption('webhook')
  await fill(page, { Name: 'tickets', URL: `${receiver.url}/hook` })
  await button(page, 'Save channel').click()
  await expect(page.getByRole('dialog')).toContainText('whsec_')
  await submit(page, 'Done')
  await ask('nf-2207', 'Invoice NF-2207')
  await expect(row(page, 'nf-2207')).toContainText(['Delivered', '503 Service Unavailable'], { timeout: 10_000 })
  await inspect(page, 'channels')
  await button(page, 'Delete').first().click()
  await submit(page, 'Delete channel')
  await expect(page.getByRole('heading', { name: 'finance' })).toBeHidden()
  receiver.stop()
})
