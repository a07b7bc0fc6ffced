import { openWork, problemsIn, save, small, stateIn, typeAfter } from './editor'
import { button, expect, fill, inspect, link, submit, test } from './harness'
import { tab } from './invoices'

const reviewed = `instructions: You pay.
tools: { allow_always: [read_file, ls] }
states:
  greet:
    triggers: { manual: }
    instructions: Say hello.
    tools: { forbid: [ls] }
    mounts: { allow: [ledger] }
    transitions: [{ to: review, description: They are greeted. }]
  review:
    type: human
    instructions: Pay?
    transitions: [{ to: done, type: approve, description: Pay it }]
  done:
    instructions: Pay.
`

test('what is typed without Enter is saved, and a misspelt tool is a problem', async ({ page, owner }) => {
  const { saved } = await openWork(page, owner)
  await stateIn(page, 'done').click()
  await fill(page, { Tools: 'write_fiel' })
  await expect(button(page, 'Save')).toBeVisible()
  await page.keyboard.press('Control+s')
  await expect(button(page, 'Saved')).toBeVisible()
  await expect(problemsIn(page)).toContainText('There is no tool named write_fiel')
  await fill(page, { Name: 'bye', Triggers: 'late' })
  await save(page)
  expect(await saved()).toMatch(/bye:\n {4}triggers:\n {6}late:\n.*\n {4}tools:\n {6}allow: \[write_fiel\]/)
})

test('the form writes grants, a writable mount, an invariant and a case, and a rename reaches them all', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Payer', { template: 'blank' })
  const file = (name: string) => owner.call<string>(`GET ${env}/files/workflows/work/${name}`)
  await owner.call(`PUT ${env}/storage/ledger/a.txt`, 'a')
  await owner.save(env, { 'workflows/work/workflow.yaml': reviewed })
  await owner.connectModel(env, model.url)
  await page.goto(`${href}/workflows/work`)
  await stateIn(page, 'greet').click()
  await expect(page.getByText('It also has the workflow’s tools: read_file.')).toBeVisible()
  await page.getByLabel('May write to ledger').check()
  await button(page, 'Choose from a list').click()
  await fill(page, { 'Search tools': 'creates or replaces' })
  await page.getByLabel('write_file', { exact: true }).check()
  await inspect(page, 'editor-tool-picker')
  await submit(page, 'Add')
  await button(page, 'Limit write_file').click()
  await fill(page, { 'Only these files': 'ledger/*.csv', 'Only these arguments': 'content = paid*' })
  await fill(page.getByRole('dialog'), { Condition: 'size(args.content) < 100' })
  await inspect(page, 'editor-grant')
  await submit(page, 'Apply')
  await inspect(page, 'editor-state-form')

  await tab(page, 'Rules').click()
  await button(page, 'New invariant').click()
  await fill(page, { Tool: 'write_file' })
  await inspect(page, 'editor-invariant')
  await submit(page, 'Add')
  await expect(problemsIn(page)).toContainText(/is broken by the path manual → greet: write_file.*invariants.yaml:1/)

  await tab(page, 'Cases').click()
  await button(page, 'New case').click()
  await fill(page, { Title: 'Проверка', 'Someone writes': 'Hello' })
  await fill(page.getByRole('group', { name: 'Step 2' }), { 'Kind of step': 'parked', 'It waits in': 'review' })
  await inspect(page, 'editor-case')
  await submit(page, 'Create')
  await save(page)
  await page.reload()
  await stateIn(page, 'review').click()
  await fill(page, { Name: 'check' })
  await page.keyboard.press('Enter')
  await expect(stateIn(page, 'check')).toBeVisible()
  await save(page)
  expect(await file('invariants.yaml')).toBe('- { tool: write_file, onlyAfter: { state: check, edge: approve } }\n')
  expect(await file('tests/case.test.yaml')).toContain('- { parked: { state: check } }')
  expect(await file('workflow.yaml')).toContain('{ mount: ledger, access: read_write }')
  expect(await file('workflow.yaml')).toContain(
    '{ tool: write_file, paths: ledger/*.csv, args: { content: paid* }, when: size(args.content) < 100 }',
  )

  await tab(page, 'Cases').click()
  await button(page, 'Run all').click()
  await page.getByText('What the agent said and called').click()
  await expect(page.getByRole('region', { name: 'Cases' })).toContainText('The agent saidThis is a scripted answer.')
  await inspect(page, 'editor-failed-case')
  await link(page, 'Evaluations').click()
  await page.getByRole('row').last().click()
  await expect(page.getByText('This is a scripted answer.')).toBeVisible()
  await inspect(page, 'evaluation-transcript')
  await link(page, 'Open tests/case.test.yaml').click()
  await expect(page.getByRole('textbox', { name: 'tests/case.test.yaml' })).toBeVisible()
})

test('on the canvas a next state is added, and edges and states are deleted by keyboard', async ({ page, owner }) => {
  const { saved } = await openWork(page, owner)
  await stateIn(page, 'done').click()
  await button(page, 'Add the next state').click()
  await page.getByRole('menuitem', { name: 'Agent' }).click()
  await expect(stateIn(page, 'done')).toHaveAccessibleName(/leads to new-state/)
  await page.getByRole('region', { name: 'Graph' }).getByText('They are greeted.').click()
  await inspect(page, 'editor-edge')
  await page.keyboard.press('Delete')
  await expect(stateIn(page, 'greet')).toHaveAccessibleName(/Agent, end/)
  await stateIn(page, 'new-state').click()
  await page.keyboard.press('Delete')
  await expect(stateIn(page, 'new-state')).toHaveCount(0)
  await save(page)
  expect(await saved()).toBe(small.replace(/ {4}transitions:\n.*\n/, ''))
})

test('a new workflow only reads, whatever script its title is in', async ({ page, owner }) => {
  const { href, env } = await owner.createAgent('Desk', { template: 'blank' })
  await owner.save(env, { 'workflows/workflow/workflow.yaml': small })
  await page.goto(`${href}/workflows`)
  await expect(page.getByText('Greetings')).toBeVisible()
  await button(page, 'New workflow').click()
  await fill(page, { Title: '請求書' })
  await expect(page.getByLabel('Slug')).toHaveValue('workflow-2')
  await inspect(page, 'workflow-new')
  await submit(page, 'Create', { Slug: 'seikyusho' })
  await stateIn(page, 'start').click()
  await expect(page.getByText('It also has the workflow’s tools: ls, read_file, glob, grep.')).toBeVisible()
  await expect(page).toHaveURL(/seikyusho$/)
})

test('a pass does not outlive an edit, and skipped cases are no pass', async ({ page, owner, model }) => {
  const { env, href } = await openWork(page, owner, small, model.url)
  const aCase = 'title: It answers\ndescription: It does.\nsteps: [{ send: Hello }, { succeeded: true }]\n'
  await owner.save(env, { 'workflows/work/tests/a.test.yaml': aCase })
  await tab(page, 'Cases').click()
  await button(page, 'Run all').click()
  await expect(page.locator('li[data-status=passed]')).toHaveCount(1)
  await tab(page, 'Files').click()
  await typeAfter(page, 'Say hello.', ' Twice.')
  await save(page)
  await tab(page, 'Cases').click()
  await expect(page.getByText('The draft has changed since they ran')).toBeVisible()
  await expect(page.locator('li[data-status=passed]')).toHaveCount(0)

  await owner.save(env, { 'workflows/work/tests/a.test.yaml': `skip: Not yet.\n${aCase}` })
  const { id } = await owner.call<{ id: string }>(`POST ${env}/evaluations`, { workflow: 'work' })
  await page.goto(`${href}/evaluations/${id}`)
  await expect(page.getByText('All skipped')).toBeVisible()
})

test('a turn of the design agent is shown as a diff, and taken back', async ({ page, owner, model }) => {
  const { env } = await openWork(page, owner, small, model.url)
  const [kept, added] = ['workflows/work/tests/only-here.test.yaml', 'notes.md']
  const content = '\uFEFFtitle: Unpublished\r\ndescription: It is in no version.\r\nsteps: [{ send: Hi }]\r\n'
  await owner.save(env, { [kept]: content, 'AGENTS.md': 'Be kind.\n' })
  const steps = [
    { tool: 'edit_draft', args: { path: 'AGENTS.md', old: 'kind', new: 'curt' } },
    { tool: 'edit_draft', args: { path: 'AGENTS.md', old: 'curt', new: 'rude' } },
    { tool: 'delete_draft', args: { path: kept } },
    { tool: 'write_draft', args: { path: added, content: 'A note.\n' } },
  ]
  model.script = () => steps.shift() ?? { say: 'I have tidied up.' }
  await button(page, 'Design agent').click()
  await fill(page, { Message: 'Tidy up' })
  await button(page, 'Send').click()
  const changes = page.getByRole('group', { name: 'Changes of this turn' })
  await expect(changes).toContainText(/3 files.*Be kind.*Be rude.*Unpublished.*A note/s)
  await page.reload()
  await button(page, 'Design agent').click()
  await expect(changes).toBeVisible()
  await inspect(page, 'design-changes')
  await button(changes, 'Take back').click()
  await expect(button(changes, 'Taken back')).toBeVisible()
  const { items } = await owner.call<{ items: { path: string }[] }>(`GET ${env}/changes`)
  expect(items.map(({ path }) => path)).toEqual(['AGENTS.md', kept])
  expect(await owner.call(`GET ${env}/files/AGENTS.md`)).toBe('Be kind.\n')
  expect(await owner.call(`GET ${env}/files/${kept}`)).toBe(content)
})
