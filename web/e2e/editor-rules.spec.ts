import { openWork, save, small, spec, stateIn } from './editor'
import { button, expect, fill, inspect, submit, test } from './harness'
import { tab } from './invoices'

const refunds = `instructions: You refund.
tools: { allow_always: [read_file] }
states:
  assess:
    triggers: { manual: }
    instructions: Assess it.
    transitions: [{ to: manager, description: It is assessed. }]
  manager:
    type: human
    instructions: Refund it?
    transitions: [{ to: pay, type: approve, description: Refund }]
  pay:
    instructions: Pay it.
    tools:
      allow:
        - shop__get_order
        - tool: shop__refund
          when:
            - args.amount > 0 # never a charge
`

test('the form writes facts, conditions with reasons, an ask and denials, and a rename reaches their expressions', async ({
  page,
  owner,
}) => {
  const { href, env, saved } = await openWork(page, owner)
  await owner.save(env, { [spec]: refunds })
  await page.goto(`${href}/workflows/work`)
  const dialog = page.getByRole('dialog')
  const conditions = (name: string) => dialog.getByRole('group', { name, exact: true })

  await tab(page, 'Rules').click()
  await button(page, 'New fact').click()
  await fill(dialog, { Name: 'Orders' })
  await expect(dialog).toContainText('Use small letters')
  await fill(dialog, { Name: 'orders', 'Set by': 'shop__get_order', 'One entry for each': 'args.id' })
  await inspect(page, 'editor-fact')
  await submit(page, 'Add')
  await button(page, 'Edit orders').click()
  await submit(page, 'Apply', { 'Must be read again after': 'shop__refund' })
  await button(page, 'Remove read_file').click()
  await fill(page, { 'Forbidden in every state': 'remove_file' })
  await page.keyboard.press('Enter')
  await button(page, 'New invariant').click()
  await submit(page, 'Add', { Tool: 'shop__refund', 'For calls in which': '!has(decisions.manager)', 'May be called': 'asked' })
  await expect(page.getByRole('region', { name: 'Invariants' })).toBeVisible()
  await inspect(page, 'editor-rules-form')

  await stateIn(page, 'pay').click()
  await button(page, 'Limit shop__refund').click()
  await button(dialog, 'And also').click()
  await fill(conditions('Condition 2'), { Condition: 'args.amount <= facts.orders[args.id].total', 'What the model is told': 'Too much.' })
  await dialog.getByLabel('Ask a person first').check()
  await fill(conditions('Ask only if'), { Condition: '!has(decisions.manager)' })
  await fill(dialog, { Approvers: 'owner@example.com', 'Not by': 'manager', Quorum: '1', 'Reject after': '2h' })
  await inspect(page, 'editor-ask')
  await submit(page, 'Apply')
  await fill(page, { 'Forbidden tools': 'shop__refund' })
  await page.keyboard.press('Enter')
  await button(page, 'Limit shop__refund').last().click()
  await expect(dialog).toContainText('When shop__refund is forbidden')
  await submit(page, 'Apply', { Condition: "decisions.manager.edge != 'approve'" })

  await stateIn(page, 'assess').click()
  await button(page, 'Limit the transition to manager').click()
  await submit(page, 'Apply', { Condition: 'size(facts.orders) < 3', 'What the model is told': 'Too many.' })
  await stateIn(page, 'manager').click()
  await fill(page, { Name: 'team lead' })
  await page.keyboard.press('Enter')
  await expect(stateIn(page, 'team-lead')).toBeVisible()
  await save(page)

  expect(await saved()).toBe(`instructions: You refund.
tools: { allow_always: [], forbid_always: [remove_file] }
facts:
  orders:
    from: shop__get_order
    key: args.id
    outdatedBy: shop__refund
states:
  assess:
    triggers: { manual: }
    instructions: Assess it.
    transitions: [{ to: team-lead, description: It is assessed., when: { that: size(facts.orders) < 3, else: Too many. } }]
  team-lead:
    type: human
    instructions: Refund it?
    transitions: [{ to: pay, type: approve, description: Refund }]
  pay:
    instructions: Pay it.
    tools:
      allow:
        - shop__get_order
        - tool: shop__refund
          when:
            - args.amount > 0 # never a charge
            - { that: 'args.amount <= facts.orders[args.id].total', else: Too much. }
          ask:
            when: "!('team-lead' in decisions)"
            approvers: [owner@example.com]
            notBy: team-lead
            quorum: 1
            timeout: 2h
      forbid: [{ tool: shop__refund, when: "decisions['team-lead'].edge != 'approve'" }]
`)
  expect(await owner.call(`GET ${env}/files/workflows/work/invariants.yaml`)).toBe(
    `- { tool: shop__refund, when: "!('team-lead' in decisions)", asked: true }\n`,
  )
  const { diagnostics } = await owner.call<{ diagnostics: { severity: string }[] }>(`GET ${env}/workflows/work`)
  expect(diagnostics.filter(({ severity }) => severity !== 'warning')).toEqual([])
})

test('the form writes a state’s locks, hooks, model and budget', async ({ page, owner }) => {
  const { saved } = await openWork(page, owner)
  await stateIn(page, 'done').click()
  await fill(page, { Locks: 'total', 'Checks on the way out': 'hooks/sum.js', Model: 'small', 'Most model calls': '5' })
  await button(page, 'Create hooks/sum.js').scrollIntoViewIfNeeded()
  await inspect(page, 'editor-state-limits')
  await button(page, 'Create hooks/sum.js').click()
  await save(page)
  const added = '    locks: [total]\n    after:\n      - { script: hooks/sum.js }\n    model: small\n    budget:\n      maxTurns: 5\n'
  expect(await saved()).toBe(small + added)
  await stateIn(page, 'done').click()
  await button(page, 'Remove hooks/sum.js').click()
  await fill(page, { 'Most model calls': '' })
  await save(page)
  expect(await saved()).toBe(`${small}    locks: [total]\n    model: small\n`)
})

test('a dialog does not write over a grant that someone else has changed meanwhile', async ({ page, owner }) => {
  const { href, env } = await openWork(page, owner)
  await owner.save(env, { [spec]: refunds })
  await page.goto(`${href}/workflows/work`)
  await stateIn(page, 'pay').click()
  await button(page, 'Limit shop__get_order').click()
  const dialog = page.getByRole('dialog')
  await fill(dialog, { Condition: 'args.id != ""' })
  await owner.save(env, { [spec]: refunds.replace('- shop__get_order', '- shop__cancel') })
  await expect(page.locator('code', { hasText: 'shop__cancel' })).toBeAttached()
  await button(dialog, 'Apply').click()
  await expect(dialog).toContainText('Someone else has changed this meanwhile')
  await expect(dialog.getByLabel('Condition', { exact: true })).toHaveValue('args.id != ""')
})
