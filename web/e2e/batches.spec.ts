import { expect, inspect, link, row, test } from './harness'

const batch = `
states:
  collect: { triggers: { manual: }, instructions: Collect., tools: { allow: [archmax_start_item, archmax_workflow_item] } }
`

const item = `
states:
  check: { triggers: { manual: { requires: [key] } }, instructions: Check it., transitions: [{ to: ask, description: It is in order. }] }
  ask: { type: human, title: Payment approval, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Pay it }] }
  pay: { instructions: Pay. }
`

const replies = `
replies:
  - { purpose: reply, say: Waiting. }
  - state: collect
    after: user
    call:
      - archmax_start_item: { key: NF-2207 }
      - archmax_start_item: { key: unreadable }
      - archmax_workflow_item: { key: bolts }
      - archmax_workflow_item: { key: nuts }
  - { state: check, matching: unreadable, call: [{ archmax_raise: { code: unreadable, reason: The file is damaged. } }] }
  - { state: check, call: [{ archmax_advance: { to: ask, reason: In order } }] }
  - say: Done.
`

test('a batch shows its started sessions, and its sub-workflows are in the inbox by name', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Payables', { template: 'blank' })
  await owner.save(env, { 'workflows/batch/workflow.yaml': batch, 'workflows/item/workflow.yaml': item, 'replies.yaml': replies })
  await owner.connectModel(env, 'script:replies.yaml')
  await owner.publish(env)
  await owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'batch', mode: 'production', sessionId: 'monday', message: 'Go' })

  await page.goto(`${href}/sessions`)
  await expect(row(page, 'monday')).toContainText('1 of 4 failed')
  await inspect(page, 'batch-list')

  await page.goto(`${href}/sessions/monday`)
  await page.getByRole('tab', { name: 'Started' }).click()
  await expect(row(page, 'NF-2207')).toContainText('Needs a decision')
  await expect(row(page, 'unreadable')).toContainText('The file is damaged.')
  await inspect(page, 'batch-started')

  await page.getByRole('tab', { name: 'Other decisions' }).click()
  await expect(page.getByRole('tabpanel')).toContainText('item: key nuts')
  await link(page, 'Open the Inbox').click()
  const decisions = page.getByRole('list', { name: 'Decisions' })
  for (const name of ['NF-2207', 'item: key bolts', 'item: key nuts']) await expect(decisions).toContainText(name)
  await inspect(page, 'batch-inbox')
})
