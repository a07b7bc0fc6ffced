import { startBank } from './bank'
import { button, expect, fill, inspect, row, test, type Member } from './harness'
import { transcript } from './invoices'

const workflow = `states:
  pay: { triggers: { manual: }, instructions: Pay., tools: { allow: [bank__pay] } }
`

const paying = test.extend<{ bank: Awaited<ReturnType<typeof startBank>>; agent: Awaited<ReturnType<Member['createAgent']>> }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern
  bank: async ({}, use) => {
    const bank = await startBank()
    await use(bank)
    bank.stop()
  },
  agent: async ({ owner, model, bank }, use) => {
    model.script = ({ messages }) =>
      messages.at(-1)?.role === 'tool' ? { say: 'That is all.' } : { tool: 'bank__pay', args: { amount: 40 } }
    const agent = await owner.createAgent('Payments', { template: 'blank' })
    await owner.save(agent.env, { 'workflows/pay/workflow.yaml': workflow })
    await owner.call(`PUT ${agent.env}/connections/bank`, { kind: 'mcp', url: bank.url })
    await owner.connectModel(agent.env, model.url)
    await owner.publish(agent.env)
    await use(agent)
  },
})

const start = (owner: Member, env: string, mode: string, sessionId: string) =>
  owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'pay', mode, sessionId, message: 'Pay the invoice' })

paying('a session says which service it waits for, and one that was cut off is resumed', async ({ page, owner, agent, bank }) => {
  bank.does = 'refuse'
  await start(owner, agent.env, 'production', 'live')
  await start(owner, agent.env, 'testing', 'trial')
  await page.goto(`${agent.href}/sessions`)
  await expect(row(page, 'live')).toContainText('Postponed')

  await page.goto(`${agent.href}/sessions/live`)
  await expect(transcript(page)).toContainText(/Waiting for a service.*The key has expired/)
  await button(page, 'Resume now').click()
  await expect(page.getByText('The service is still unavailable')).toBeVisible()
  await inspect(page, 'session-postponed')
  bank.does = 'pay'
  await expect(transcript(page)).toContainText('That is all.', { timeout: 20_000 })

  await page.goto(`${agent.href}/sessions/trial`)
  await expect(transcript(page)).toContainText('This turn failed')
  await inspect(page, 'session-resumable')
  await button(page, 'Resume').click()
  await expect(transcript(page)).toContainText('That is all.')
  expect(bank.payments).toBe(2)
})

paying('a call with an unknown effect flags its session until someone marks it', async ({ page, owner, agent, bank }) => {
  await start(owner, agent.env, 'production', 'calm')
  bank.does = 'hang up'
  await start(owner, agent.env, 'production', 'doubtful')
  await page.goto(`${agent.href}/sessions`)
  await page.getByLabel('Flag').selectOption('With an unknown effect')
  await expect(row(page, 'calm')).toHaveCount(0)
  await expect(row(page, 'doubtful')).toContainText('Unknown effect')
  await inspect(page, 'sessions-flagged')

  await row(page, 'doubtful').click()
  const card = page.getByRole('region', { name: 'Did bank__pay take effect?' })
  await expect(card).toContainText('"amount": 40')
  await expect(button(card, 'It was not done')).toBeVisible()
  await inspect(page, 'session-unknown-effect')
  await fill(page, { Comment: 'It is on the statement.' })
  await button(card, 'It was done').click()
  await expect(page.getByText('Unknown effect')).toHaveCount(0)
  expect(await owner.call('GET /audit?action=session.mark')).toMatchObject({
    items: [{ detail: expect.stringContaining('was done') }],
  })
})
