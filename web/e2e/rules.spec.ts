import { startBank } from './bank'
import { openWork, problemsIn, save, stateIn } from './editor'
import { button, expect, fill, inspect, link, test } from './harness'

const refunds = `facts:
  orders: { from: shop__get_order, key: args.id, outdatedBy: shop__refund, maxAge: 15m }
tools:
  allow_always:
    - tool: mail__send
      ask:
        notBy: clerk
states:
  assess:
    triggers: { manual: }
    instructions: Assess it.
    tools: { allow: [shop__get_order] }
    transitions:
      - { to: pay, description: It is small., when: "size(facts.orders) == 1" }
      - to: clerk
        description: It is large.
        when: [{ that: size(facts.orders) > 0, else: Read the order first. }]
  clerk:
    type: human
    instructions: Is it plausible?
    timeout: { after: 4h, to: manager }
    transitions: [{ to: manager, type: approve, description: It is plausible }]
  manager:
    type: human
    instructions: Refund it?
    quorum: 2 # both of them
    notBy: clerk
    timeout: { after: 2d, to: clerk }
    transitions: [{ to: pay, type: approve, description: Refund }]
  pay:
    instructions: Pay it.
    tools:
      allow:
        - tool: shop__refund
          when:
            - { that: "args.amount <= facts.orders[args.id].total", else: That is more than was paid. }
          ask: { when: args.amount > 100, notBy: [requester, clerk], timeout: 1h }
`

test('the editor shows rules, and keeps them whole through edits, a rename and a delete', async ({ page, owner }) => {
  const { href, env, saved } = await openWork(page, owner)
  await owner.save(env, {
    'workflows/work/workflow.yaml': refunds,
    'workflows/work/invariants.yaml': '- { tool: shop__refund, limit: { sum: args.amount, max: 5000, per: day } }',
  })
  await page.goto(`${href}/workflows/work`)
  const [graph, form] = [page.getByRole('region', { name: 'Graph' }), page.getByRole('region', { name: 'State' })]
  await expect(graph.getByText('if size(facts.orders) == 1')).toBeVisible()
  await expect(graph.getByText('after 4h')).toBeVisible()
  await expect(stateIn(page, 'manager')).toHaveAccessibleName('manager: Human, leads to pay, needs 2 people, after 2d goes to clerk')
  await expect(stateIn(page, 'pay')).toContainText('1 conditionAsks')
  await page.getByRole('tab', { name: 'Rules' }).click()
  await expect(page.getByRole('region', { name: 'Facts' })).toContainText('facts.orders[args.id] is result of shop__get_order')
  await expect(page.getByRole('region', { name: 'Invariants' })).toContainText('at most 5000 per day')
  await inspect(page, 'editor-rules')

  await stateIn(page, 'pay').click()
  await expect(form).toContainText('Otherwise: That is more than was paid.')
  await expect(form).toContainText('Asks a person ifargs.amount > 100Not by: requester, clerk. Rejected after 1h.')
  await stateIn(page, 'assess').click()
  await expect(form).toContainText('Otherwise: Read the order first.')
  await fill(form, { Condition: "size(facts.orders) in [1, 2] && 'a' != 'b'" })
  await form.getByLabel('When').last().fill('It is big.')
  await stateIn(page, 'manager').click()
  await fill(form, { Quorum: '3', After: '36h', 'Not by': 'requester' })
  await page.keyboard.press('Enter')
  await inspect(page, 'editor-decision')
  await stateIn(page, 'clerk').click()
  await fill(form, { Name: 'first look' })
  await page.keyboard.press('Enter')
  await save(page)
  const edited = refunds
    .replace('"size(facts.orders) == 1"', `"size(facts.orders) in [1, 2] && 'a' != 'b'"`)
    .replace('It is large.', 'It is big.')
    .replace('quorum: 2', 'quorum: 3')
    .replace('notBy: clerk\n    timeout: { after: 2d', 'notBy: [clerk, requester]\n    timeout: { after: 36h')
  expect(await saved()).toBe(edited.replaceAll('clerk', 'first-look'))
  await expect(problemsIn(page)).not.toContainText('error')

  await button(page, 'Delete state').click()
  await save(page)
  expect(await saved()).toBe(
    edited
      .replace('ask:\n        notBy: clerk', 'ask: true')
      .replace(/ {6}- to: clerk.*?(?= {2}manager:)/s, '')
      .replace('[clerk, requester]\n    timeout: { after: 36h, to: clerk }', '[requester]')
      .replace('[requester, clerk]', '[requester]'),
  )
})

test('totals stand beside their limits, and a session shows its facts', async ({ page, owner, model }) => {
  const bank = await startBank()
  model.script = ({ messages }) =>
    messages.at(-1)?.role === 'tool' ? { say: 'That is all.' } : { tool: 'bank__pay', args: { amount: 2000.1, to: 'ann' } }
  const { env, href } = await owner.createAgent('Payments', { template: 'blank' })
  await owner.save(env, {
    'workflows/pay/workflow.yaml': `facts: { payments: { from: bank__pay, key: args.to, maxAge: 1h } }
states: { pay: { triggers: { manual: }, instructions: Pay., tools: { allow: [bank__pay] } } }`,
    'workflows/pay/invariants.yaml': `- { tool: bank__pay, limit: { sum: args.amount, max: 5000, per: day } }
- { tool: bank__pay, when: args.amount > 100, limit: { max: 10, per: month, by: args.to } }
- { tool: bank__pay, limit: { max: 1, per: session } }`,
  })
  await owner.call(`PUT ${env}/connections/bank`, { kind: 'mcp', url: bank.url })
  await owner.connectModel(env, model.url)
  await owner.publish(env)
  for (const sessionId of ['a', 'b', 'c'])
    await owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'pay', mode: 'production', sessionId, message: 'Go' })
  bank.stop()
  expect(bank.payments).toBe(2)

  await page.goto(`${href}/environment`)
  await link(page, 'Limits').click()
  const main = page.getByRole('main')
  await expect(main).toContainText('4,000.2 of 5,000 today')
  await expect(main).toContainText('ann2 of 10 this month')
  await inspect(page, 'limits')
  await page.getByRole('searchbox').fill('bob')
  await expect(main).toContainText('bob0 of 10 this month')
  await page.getByText('Testing', { exact: true }).click()
  await expect(main).toContainText('0 of 5,000 today')

  await page.goto(`${href}/sessions/a`)
  await page.getByRole('tab', { name: 'Facts' }).click()
  await expect(page.getByRole('tabpanel')).toContainText(/payments\[ann\].*Paid.*From bank__pay.*Expiry: in/)
  await inspect(page, 'session-facts')
  await page.getByRole('tab', { name: 'Details' }).click()
  await expect(page.getByRole('tabpanel')).toContainText('1 of 1 in this session')
})
