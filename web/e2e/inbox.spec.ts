import { createHash } from 'node:crypto'
import { button, expect, inspect, link, listen, row, submit, test, type Member } from './harness'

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

test('a webhook is set, shows its secret once and its last result, and is removed', async ({ page, owner, model }) => {
  const { env, href, ask } = await createPayments(owner, model.url)
  const receiver = await listen((_, response) => response.writeHead(503).end())
  await page.goto(`${href}/environment`)
  await link(page, 'Decisions').click()
  await button(page, 'Set webhook').click()
  await page.getByLabel('URL', { exact: true }).fill(`${receiver.url}/hook`)
  await button(page, 'Save webhook').click()
  await expect(page.getByRole('dialog')).toContainText('whsec_')
  await submit(page, 'Done')
  await ask('nf-2207', 'Invoice NF-2207')
  await expect(row(page, 'nf-2207')).toContainText('503 Service Unavailable', { timeout: 10_000 })
  await inspect(page, 'webhook')
  await button(page, 'Edit').click()
  await page.getByLabel('Announce testing sessions too').check()
  await submit(page, 'Save webhook')
  expect(await owner.call(`GET ${env}/decision-webhook`)).toMatchObject({ testing: true })
  await button(page, 'Remove').click()
  await submit(page, 'Remove webhook')
  await expect(page.getByText('Decisions are not announced')).toBeVisible()
  receiver.stop()
})
