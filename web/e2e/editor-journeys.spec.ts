import { openWork, problemsIn, save, small, spec, stateIn, typeAfter, yamlIn } from './editor'
import { button, expect, inspect, link, test, type ModelChunk } from './harness'
import { exampleFile, tab, transcript } from './invoices'

test('a workflow is created, edited, tested, published and chatted with', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Front desk', { template: 'blank' })
  await owner.connectModel(env, model.url)
  model.script = ({ messages }) =>
    JSON.stringify(messages).includes('Answer in French.')
      ? { say: 'Bonjour <b>vous</b>' }
      : messages.at(-1)?.role === 'tool'
        ? { say: 'Hello' }
        : { tool: 'archmax_advance', args: { to: 'done', reason: 'It is a greeting.' } }
  await page.goto(`${href}/workflows`)
  await expect(page.getByText('No workflows yet')).toBeVisible()
  await inspect(page, 'workflows-empty')
  await button(page, 'New workflow').click()
  await page.getByLabel('Title').fill('Greet: a visitor')
  await page.keyboard.press('Enter')

  await stateIn(page, 'done').click()
  await page.getByLabel('Instructions').fill('Answer in French.')
  await tab(page, 'Run').click()
  await page.getByLabel('First message').fill('Good morning')
  await button(page, 'Save and run').click()
  await expect(transcript(page)).toContainText('Bonjour <b>vous</b>')
  await expect(stateIn(page, 'start')).toHaveAccessibleName(/passed/)
  await expect(stateIn(page, 'done')).toHaveAccessibleName(/active/)

  await tab(page, 'Cases').click()
  await button(page, 'New case').click()
  await page.getByRole('dialog').getByLabel('Title').fill('It answers')
  await page.getByRole('textbox', { name: 'Someone writes' }).fill('Hello')
  await page.keyboard.press('Enter')
  await typeAfter(page, 'succeeded', '')
  await page.keyboard.insertText('\n  - reply: { includes: Hallo }')
  await tab(page, 'Cases').click()
  await button(page, 'Save and run all').click()
  await expect(page.getByRole('region', { name: 'Cases' })).toContainText(/0 passed, 1 failed.*Hallo/)
  await inspect(page, 'editor-cases')

  await button(page, 'Publish').click()
  await button(page.getByRole('dialog'), 'Publish').click()
  await expect(button(page, 'Published')).toBeVisible()
  await link(page, 'Chat').click()
  await page.getByRole('textbox', { name: 'Message', exact: true }).fill('Good evening')
  await page.keyboard.press('Enter')
  await expect(transcript(page)).toContainText('Bonjour')

  await link(page, 'Workflows').click()
  await button(page, 'Actions for greet-a-visitor').click()
  await page.getByRole('menuitem', { name: 'Delete' }).click()
  await button(page, 'Delete').click()
  await expect(page.getByText('No workflows yet')).toBeVisible()
  expect(await owner.call(`GET ${env}/files?folder=workflows`)).toEqual({ items: [] })
})

test('a run takes a file and a decision, and lights its path', async ({ page, owner }) => {
  const { href } = await owner.createExample('Invoices', 'invoices')
  await page.goto(`${href}/workflows/invoices`)
  await expect(problemsIn(page)).toContainText('No problems')
  await inspect(page, 'editor')
  await tab(page, 'Run').click()
  const invoice = { name: '2207.txt', mimeType: 'text/plain', buffer: Buffer.from(await exampleFile('inbox/2207.txt')) }
  await page.getByLabel('invoice', { exact: true }).setInputFiles(invoice)
  await page.getByLabel('First message').fill('Please pay this invoice.')
  await button(page, 'Run').click()
  await expect(stateIn(page, 'approve')).toHaveAccessibleName(/active/)
  await page.getByRole('radio', { name: /Pay it/ }).check()
  await inspect(page, 'editor-run')
  await button(page, 'Decide').click()
  await expect(stateIn(page, 'pay')).toHaveAccessibleName(/active/)
  await expect(page.getByRole('region', { name: 'Graph' }).getByLabel(/passed$/)).toHaveCount(3)
  await expect(page.getByText('Completed', { exact: true })).toBeVisible()
  await inspect(page, 'editor-ran')
})

test('a listen window brings a webhook’s firing into the editor', async ({ page, owner, model, request }) => {
  await openWork(page, owner, small, model.url)
  await typeAfter(page, 'triggers:', '')
  await page.keyboard.press('ArrowLeft')
  await page.keyboard.insertText(', bell: { type: webhook, message: text } ')
  await tab(page, 'Run').click()
  await page.getByLabel('Trigger', { exact: true }).selectOption('bell')
  await button(page, 'Listen').click()
  const url = await page.getByRole('region', { name: 'Listen window' }).locator('code').innerText()
  await inspect(page, 'editor-listen')
  await request.post(url, { data: { text: 'Someone is at the door' } })
  await expect(transcript(page)).toContainText('Someone is at the door')
  await expect(stateIn(page, 'greet')).toHaveAccessibleName(/active/)
})

test('the design agent changes the draft, and unsaved edits stay', async ({ page, owner, model }) => {
  const { saved } = await openWork(page, owner, small, model.url)
  const added = '    on_error: sorry\n    instructions: Say goodbye.\n\n  sorry:\n    instructions: Apologise.\n'
  const steps: ModelChunk[] = [
    { tool: 'read_draft', args: { path: spec } },
    { tool: 'edit_draft', args: { path: spec, old: '    instructions: Say goodbye.\n', new: added } },
    { tool: 'validate' },
    { say: 'A failure in `done` now leads to `sorry`. The draft is valid.' },
  ]
  model.script = ({ messages }) => steps[messages.filter(({ role }) => role === 'assistant').length] ?? { say: 'You are welcome.' }
  await typeAfter(page, 'You greet visitors.', ' Be brief.')
  await button(page, 'Design agent').click()
  await inspect(page, 'editor-design-empty')
  await page.keyboard.type('Apologise if the goodbye fails\n')
  await expect(transcript(page)).toContainText('The draft is valid.')
  await expect(stateIn(page, 'sorry')).toBeVisible()
  await expect(yamlIn(page)).toContainText(/Be brief.*Apologise/)
  await expect(page.getByText('merged with a newer save')).toBeVisible()
  await expect(link(page, '1 pending change')).toBeVisible()
  await inspect(page, 'editor-design')
  const theirs = small.replace('    instructions: Say goodbye.\n', added)
  expect(await saved()).toBe(theirs)
  await save(page)
  expect(await saved()).toBe(theirs.replace('visitors.', 'visitors. Be brief.'))

  await page.reload()
  await button(page, 'Design agent').click()
  await expect(transcript(page)).toContainText('The draft is valid.')
  await page.keyboard.type('Thanks\n')
  await expect(transcript(page)).toContainText('You are welcome.')
})
