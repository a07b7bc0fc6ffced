import { button, expect, fill, inspect, link, row, submit, test, type Schemas } from './harness'
import { payInvoice, tab, transcript } from './invoices'

test('a parked session is read, questioned and decided with its evidence', async ({ page, owner, join }) => {
  const { href } = await owner.createExample('Payables', 'invoices')
  await page.goto(`${href}/sessions`)
  await expect(page.getByText('No sessions yet')).toBeVisible()
  await inspect(page, 'sessions-empty')
  await button(page, 'New session').click()
  await inspect(page, 'sessions-new')
  const id = await payInvoice(page, href, '2207.txt')

  const card = page.getByRole('region', { name: 'Payment approval' })
  await expect(card).toContainText('Should this invoice be paid?')
  await expect(card.getByRole('heading', { name: 'Invoice NF-2207 from Northmill Flour Ltd' })).toBeVisible()
  await expect(transcript(page).getByRole('button', { name: /write_file.*Blocked/ })).toBeVisible()
  await expect(transcript(page)).toContainText('no-more-than-owed.js')
  await inspect(page, 'session-decision')

  const viewer = (await join('viewer@example.com', 'viewer')).page
  for (const [at, loaded] of [
    ['sessions', id],
    [`sessions/${id}`, 'is the account on file'],
    ['evaluations', 'No evaluations'],
    ['chat', 'may not chat'],
  ]) {
    await viewer.goto(`${href}/${at ?? ''}`)
    await expect(viewer.getByRole('main')).toContainText(loaded ?? '')
    await expect(
      viewer.getByRole('main').locator('input:not([type=search]), textarea, button:not([role=tab], [aria-expanded])'),
    ).toHaveCount(0)
  }

  await card.getByRole('radio', { name: /^Pay it Goes to pay/ }).check()
  await fill(page, { Comment: 'Checked by phone.', Message: 'Is there anything else?' })
  await page.keyboard.press('Enter')
  await expect(transcript(page)).toContainText('the decision is yours')
  await expect(transcript(page)).toContainText('Waiting for a decision')
  await button(card, 'Decide').click()
  await expect(transcript(page)).toContainText('The payment is ordered')
  await expect(transcript(page)).toContainText('Their comment: Checked by phone.')
  // Each firing had a stream of its own, and none repeated an event.
  await expect(transcript(page).getByText('Check passed')).toHaveCount(2)
  await expect(page.getByRole('region', { name: 'Graph' })).toContainText('Order the payment')
  await transcript(page)
    .getByRole('button', { name: /write_file/ })
    .last()
    .click()
  await expect(page.getByRole('group', { name: 'Result' })).toContainText('Successfully wrote')
  await inspect(page, 'session-path')

  for (const [view, shows] of Object.entries({
    Variables: 'GB33BUKB20201555555555',
    Files: 'payments/NF-2207.csv',
    Details: 'The draft',
  })) {
    await tab(page, view).click()
    await expect(page.getByRole('tabpanel')).toContainText(shows)
    await inspect(page, `session-${view}`)
  }
  await link(page, 'bank-check').click()
  await expect(transcript(page)).toContainText('I compared the account')
  await link(page, 'The calling session').click()

  await button(page, 'Replay').click()
  await page.getByRole('checkbox', { name: 'Run the tools for real' }).check()
  await expect(button(page.getByRole('dialog'), 'Replay for real')).toBeVisible()
  await inspect(page, 'session-replay-live')
  await page.getByRole('checkbox', { name: 'Run the tools for real' }).uncheck()
  await submit(page, 'Replay')
  await expect(page).not.toHaveURL(new RegExp(id))
  await expect(page.getByText('It changes nothing outside')).toBeVisible()
  await inspect(page, 'session-replay')
  await expect(transcript(page)).toContainText('The payment is ordered')
  await button(page, 'Delete').click()
  await submit(page, 'Delete')
  await expect(row(page, 'invoices')).toHaveCount(1)
})

test('a stale page cannot decide a later question', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Payables', 'invoices')
  const session = `${env}/sessions/${await payInvoice(page, href, '2207.txt')}`
  await page.setViewportSize({ width: 390, height: 844 })
  await page.getByRole('radio', { name: /^Pay it/ }).check()
  await expect(page.getByText('is the account on file')).toBeVisible()
  // Once a stream is held, the page hears of nothing more.
  await new Promise((held) => void page.route('**/events?*', held))

  await owner.call(`POST ${session}/decide?wait=true`, { to: 'query' })
  await owner.call(`POST ${session}/deliver?wait=true`, { trigger: 'answer', message: 'There is no need for a credit note.' })
  await button(page, 'Decide').click()
  await expect(
    page.getByText(/Your decision was not taken.*already made by owner@example.com, who chose.*now awaits decision 2/),
  ).toBeVisible()
  await expect(page.getByRole('radio', { checked: true })).toHaveCount(0)
  expect((await owner.call<Schemas['SessionDetail']>(`GET ${session}`)).decision?.seq).toBe(2)
})

const delegating = {
  'workflows/outer/workflow.yaml': `states:
  ask:
    triggers: { manual: }
    instructions: Have it signed.
    tools: { allow: [archmax_workflow_inner] }
`,
  'workflows/inner/workflow.yaml': `states:
  write:
    triggers: { manual: { description: Has a letter signed. } }
    instructions: Write it.
    tools: { allow: [{ tool: write_file, paths: letter.txt }] }
    transitions: [{ to: sign, description: It is written. }]
  sign:
    type: human
    instructions: Sign it?
    evidence: [letter.txt, ledger/terms.txt, ledger/offer.eml, missing.txt]
    transitions: [{ to: done, description: Sign }]
  done:
    instructions: Say so.
`,
}

test('a sub-workflow’s question shows its own files, and those in Storage', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Letters')
  await owner.connectModel(env, model.url)
  await owner.save(env, delegating)
  await owner.call(`PUT ${env}/storage/ledger/terms.txt`, 'Thirty days net')
  await owner.call(`PUT ${env}/storage/ledger/offer.eml`, 'Subject: Offer\r\nContent-Transfer-Encoding: base64\r\n\r\nVGVuIGJveGVz')
  const calls = [
    { tool: 'archmax_workflow_inner' },
    { tool: 'write_file', args: { file_path: 'letter.txt', content: 'Dear supplier' } },
    { tool: 'archmax_advance', args: { to: 'sign', reason: 'It is written' } },
  ]
  model.script = () => calls.shift() ?? { say: 'It is with a person.' }
  await owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'outer', mode: 'testing', sessionId: 'letter', message: 'Go.' })
  await page.goto(`${href}/sessions/letter`)
  await expect(page.getByRole('group', { name: 'letter.txt' })).toHaveText('Dear supplier')
  await expect(page.getByRole('group', { name: 'terms.txt' })).toHaveText('Thirty days net')
  await expect(page.getByRole('group', { name: 'offer.eml' })).toHaveText('Subject: Offer Ten boxes')
  await expect(page.getByRole('group', { name: 'missing.txt' })).toContainText('no such file')
  await inspect(page, 'document-evidence')
  await page.getByRole('radio').press('Space')
  await page.keyboard.press('Enter')
  await expect(page.getByText('Completed')).toBeVisible()
  await tab(page, 'Details').click()
  await expect(page.getByRole('tabpanel')).toContainText(/Cost\$0\.0\d/)
})

test('a waiting session is delivered to and cancelled, and the list keeps up', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Payables', 'invoices')
  const id = await payInvoice(page, href, '0584.txt')
  await expect(transcript(page)).toContainText('Sent back')
  await expect(transcript(page)).toContainText('It goes on by itself in 7 days')
  await inspect(page, 'session-waiting')
  await button(page, 'Deliver').click()
  await fill(page.getByRole('dialog'), { Message: 'Credit note CN-77 takes 408.00 off.', Variables: '{note' })
  await button(page.getByRole('dialog'), 'Deliver').click()
  await expect(page.getByRole('alert')).toContainText('Variables is not JSON')
  await inspect(page, 'session-deliver')
  await submit(page, 'Deliver', { Variables: '{"note": "CN-77"}' })
  await expect(page.getByRole('group', { name: 'memo.md' })).toContainText('Pay £1912')
  await button(page, 'Cancel').click()
  await submit(page, 'Cancel session')

  await link(page, 'All sessions').click()
  await expect(row(page, id)).toContainText('Cancelled')
  await owner.call(`POST ${env}/sessions`, {
    workflow: 'bank-check',
    mode: 'production',
    message: 'Check it',
    variables: { supplier: 'A', iban: 'B' },
  })
  await expect(row(page, 'bank-check')).toContainText('Production')
  await inspect(page, 'sessions')
  await fill(page, { Mode: 'production' })
  await expect(row(page, id)).toHaveCount(0)
  await fill(page, { Status: 'awaiting_input' })
  await button(page, 'Clear the filters').click()
  await expect(row(page, id)).toBeVisible()
  await page.goto(`${href}/sessions/missing`)
  await expect(page.getByRole('alert')).toContainText('Not found')
})

test('a session of 2,000 messages renders only a window of rows', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Counter', { kind: 'assistant' })
  await owner.connectModel(env, model.url)
  // Each turn is a question, a response with 47 calls, their results and an answer.
  let turn = 0
  model.script = async function* ({ messages }) {
    if (messages.at(-1)?.role === 'tool') yield await Promise.resolve({ say: `**Answer ${++turn}**\n\n- with\n- a list` })
    else for (let i = 0; i < 47; i++) yield { tool: 'ls', args: { path: 'scratchpad' } }
  }
  for (let i = 1; i <= 40; i++) {
    await owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'chat', mode: 'testing', sessionId: 'long', message: `Question ${i}.` })
  }
  expect((await owner.call<Schemas['SessionDetail']>(`GET ${env}/sessions/long`)).messages).toHaveLength(2000)

  await page.goto(`${href}/sessions/long`)
  const rows = transcript(page).locator('[data-index]')
  await expect(page.getByText('Answer 40')).toBeInViewport()
  expect(await rows.count()).toBeLessThan(60)
  await transcript(page).press('Home')
  await expect(page.getByText('Question 1.')).toBeInViewport()
  expect(await rows.count()).toBeLessThan(60)
  await button(page, 'Go to the latest').click()
  await expect(page.getByText('Answer 40')).toBeInViewport()
})
