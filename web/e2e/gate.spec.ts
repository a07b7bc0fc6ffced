import { button, expect, fill, inspect, link, row, submit, test, type Member, type Page } from './harness'
import { exampleFile } from './invoices'

const spec = 'workflows/invoices/workflow.yaml'

const edit = async (author: Member, env: string, from: string, to: string) =>
  author.save(env, { [spec]: (await exampleFile(spec)).replace(from, to) })

/** An error in the memo leads straight to the payment. */
const addBypass = (author: Member, env: string) => edit(author, env, '  memo:\n', '  memo:\n    on_error: pay\n')

const part = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const check = (page: Page, name: string) =>
  page
    .getByRole('list', { name: 'Checks' })
    .getByRole('listitem')
    .filter({ has: page.getByText(name, { exact: true }) })

async function expectBypassLit(page: Page) {
  const example = part(page, 'Counter-example')
  await expect(example.getByRole('list', { name: 'Path' }).getByRole('listitem')).toHaveText([/^match/, /^memo/, 'pay on error'])
  await expect(example.getByLabel(/^(match|memo|pay): .*passed/)).toHaveCount(3)
  await expect(example.getByLabel(/passed/)).toHaveCount(3)
  await expect(example.getByLabel('memo to pay')).toBeAttached()
}

test('the publish dialog names the condition that a timeout leads around', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Refund Agent')
  const refunds = (timeoutTo: string) => `states:
  ask: { triggers: { manual: }, instructions: Ask., transitions: [{ to: manager, description: Asked }] }
  manager:
    type: human
    instructions: Refund it?
    timeout: { after: 24h, to: ${timeoutTo} }
    transitions: [{ to: pay, type: approve, description: Refund }, { to: closed, type: reject, description: Decline }]
  pay: { instructions: Pay., tools: { allow: [{ tool: shop__refund, when: args.amount <= 500 }] } }
  closed: { instructions: Say so. }
`
  await owner.save(env, {
    'workflows/refunds/workflow.yaml': refunds('closed'),
    'workflows/refunds/invariants.yaml':
      '- { tool: shop__refund, when: args.amount > 100, onlyAfter: { state: manager, edge: approve } }\n',
  })
  await owner.publish(env)
  await owner.save(env, { 'workflows/refunds/workflow.yaml': refunds('pay') })
  await page.goto(`${href}/gate`)
  await button(page, 'Publish').click()
  await expect(part(page, 'Permissions')).toContainText(/Widened.*There is a new timeout route to 'pay'/)
  const example = part(page, 'Counter-example')
  await expect(example).toContainText('An example is args.amount = 500.')
  await expect(example.getByRole('listitem').last()).toHaveText('pay when nobody decides in time')
  await expect(example.getByLabel(/passed/)).toHaveCount(3)
  await example.scrollIntoViewIfNeeded()
  await inspect(page, 'gate-condition')
})

test('the publish dialog names a bypass, and an administrator overrides the gate', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Billing Agent', 'invoices')
  const dialog = page.getByRole('dialog')
  await owner.save(env, { 'notes.md': 'A note.\n' })
  await page.goto(`${href}/gate`)
  await button(page, 'Publish').click()
  await expect(dialog).toContainText('It widens nothing, and no check fails')
  await expect(check(page, 'Validation')).toBeHidden()
  await inspect(page, 'gate-quiet')
  await button(dialog, 'Cancel').click()

  await edit(owner, env, 'to: approve,', 'to: nowhere,')
  await button(page, 'Publish').click()
  await expect(part(page, 'Validation')).toContainText(/workflow\.yaml:\d+ .*nowhere/)
  await inspect(page, 'gate-invalid')
  await button(dialog, 'Cancel').click()

  await addBypass(owner, env)
  await button(page, 'Publish').click()
  await expect(dialog).toContainText('only reports')
  await expect(check(page, 'Invariants')).toContainText('Failed')
  await expect(part(page, 'Permissions')).toContainText(/Widened.*A path now reaches write_file without/)
  await expectBypassLit(page)
  await expect(button(dialog, 'Publish')).toBeEnabled()
  await part(page, 'Counter-example').scrollIntoViewIfNeeded()
  await inspect(page, 'gate-bypass')
  await button(dialog, 'Cancel').click()

  await page.getByRole('radio', { name: /^Enforce/ }).check()
  await button(page, 'Save').click()
  await expect(button(page, 'Save')).toBeDisabled()
  await inspect(page, 'gate-settings')
  await button(page, 'Publish').click()
  await expect(dialog).toContainText('It waits for a version that keeps the invariants and the approval of a second member.')
  await expect(button(dialog, 'Publish')).toBeDisabled()
  await button(dialog, 'Override').press('Enter')
  await page.keyboard.type('The bank closes at noon')
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  await expect(dialog).toHaveCount(1)
  await expect(dialog).toContainText('Overridden by owner@example.com')
  await submit(page, 'Publish')
  await link(page, 'Environment').click()
  await link(page, 'Versioning').click()
  await expect(row(page, 'Current')).toContainText('Gate overridden by owner@example.com: The bank closes at noon')
  await inspect(page, 'gate-version')
})

test('a widening waits for a second member, and a viewer is offered nothing', async ({ page, owner, join }) => {
  const { env, href } = await owner.createExample('Billing Agent', 'invoices')
  const dialog = page.getByRole('dialog')
  await owner.call(`PUT ${env}/gate`, { mode: 'enforce', checks: ['validation', 'approval'] })
  await addBypass(owner, env)
  await page.goto(`${href}/environment/versioning`)
  await button(page.getByRole('main'), 'Publish').click()
  await expect(dialog).toContainText('It waits for the approval of a second member.')
  await expect(button(dialog, 'Approve')).toHaveCount(0)
  await button(dialog, 'Request approval').click()
  const candidate = (await link(dialog, 'the candidate').getAttribute('href')) ?? ''
  await expect(button(dialog, 'Publish')).toBeDisabled()
  await inspect(page, 'gate-held')

  const viewer = (await join('viewer@example.com', 'viewer')).page
  await viewer.goto(`${href}/gate`)
  await expect(viewer.getByRole('radio', { name: /^Enforce/ })).toBeChecked()
  await expect(viewer.getByRole('main').locator(':is(button, input):enabled')).toHaveText(['See the candidate'])
  await link(viewer, 'Publish of the draft').click()
  await expectBypassLit(viewer)
  await expect(viewer.getByRole('main').getByRole('button', { name: /^(?!Zoom|Show the whole graph)/ })).toHaveCount(0)

  const second = (await join('second@example.com', 'maintainer')).page
  await second.goto(candidate)
  await expect(part(second, 'File changes')).toContainText('on_error: pay')
  await expect(button(second, 'Override')).toHaveCount(0)
  await expectBypassLit(second)
  await inspect(second, 'gate-candidate')
  await button(second, 'Approve').press('Enter')
  await expect(part(second, 'Review')).toContainText('It passes the gate of main')

  await expect(check(page, 'Approval')).toContainText('second@example.com approved')
  await submit(page, 'Publish')
  await expect(row(page, 'Current')).toContainText('Approved by second@example.com')
  await second.reload()
  await expect(second.getByText('This candidate does not wait any more')).toBeVisible()
})

test('a rehearsal shows old beside new, and the cases their results', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Billing Agent', 'invoices')
  const dialog = page.getByRole('dialog')
  const invoice = { name: '2207.txt', mimeType: 'text/plain', buffer: Buffer.from(await exampleFile('inbox/2207.txt')) }
  const multipart = { workflow: 'invoices', mode: 'production', sessionId: 'nf-2207', message: 'Please pay this invoice.', invoice }
  await expect(await page.request.post(`/api/v1${env}/sessions?wait=true`, { multipart })).toBeOK()
  // The memo runs out of turns, and so takes the route on error.
  await edit(owner, env, 'maxTurns: 10 }', 'maxTurns: 1 }\n    on_error: pay')
  await page.goto(`${href}/gate`)
  await button(page, 'Publish').click()
  await button(dialog, 'Run checks').click()
  await expect(check(page, 'Rehearsal')).toContainText('1 of 1 session went differently.')
  const path = row(page.getByRole('table', { name: 'Session nf-2207' }), /^Path/)
  await expect(path.getByRole('cell')).toHaveText([/match.*memo.*approve/, /match.*memo.*pay/])
  await expect(path.locator('mark')).toHaveText(['approve', 'pay'])
  await expect(check(page, 'Cases')).toContainText('Failed')
  await expect(part(page, 'Cases').getByRole('listitem')).toHaveText([/^Failed/, /^Failed/, /^Passedbank-check/])
  await part(page, 'Rehearsal').scrollIntoViewIfNeeded()
  await inspect(page, 'gate-rehearsal')
})

test('a promote, a link to a kit and a change of branch lead to their candidates', async ({ page, owner }) => {
  const { slug, env, href } = await owner.createExample('Billing Agent', 'invoices')
  const staging = env.replace(/main$/, 'staging')
  const dialog = page.getByRole('dialog')
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })
  await owner.call(`PUT ${env}/gate`, { mode: 'enforce' })
  await addBypass(owner, staging)
  await owner.publish(staging)
  await page.goto(`/agents/${slug}/staging/environment/versioning`)
  await button(page, 'Promote to main').click()
  await expect(dialog).toContainText('The gate of main holds this release')
  await expect(button(dialog, 'Promote')).toBeDisabled()
  await expectBypassLit(page)
  await button(dialog, 'Request approval').click()
  await page.goto((await link(dialog, 'the candidate').getAttribute('href')) ?? '')
  await expect(page.getByRole('heading', { name: 'Promote from staging' })).toBeVisible()
  await expectBypassLit(page)
  await button(page, 'Withdraw').click()
  await submit(page, 'Withdraw')
  await expect(page.getByText('Nothing waits')).toBeVisible()

  await owner.call('POST /kits', { name: 'Tools' })
  await page.goto(`${href}/kit`)
  await button(page, 'Link a kit').click()
  await button(dialog, 'Link').click()
  await button(dialog, 'Review the candidate').click()
  await expect(part(page, 'Permissions')).toContainText('The kit tools is linked')

  await owner.call(`POST /agents/${slug}/environments`, { name: 'trial', parent: 'staging' })
  await owner.call(`PATCH /agents/${slug}/environments/trial`, { branch: 'elsewhere' })
  await link(page, 'Agent Settings').click()
  await button(page, 'Edit main').click()
  await fill(dialog, { Branch: 'trial' })
  await button(dialog, 'Save').click()
  await button(dialog, 'Review the candidate').click()
  await expect(page.getByRole('heading', { name: 'Change to the branch trial' })).toBeVisible()
})

test('a child asks for the use of its parent’s credentials, and an edit outdates the approval', async ({ page, owner, join }) => {
  const { slug, env, href } = await owner.createExample('Billing Agent', 'invoices')
  const staging = env.replace(/main$/, 'staging')
  await owner.call(`PUT ${env}/credentials/bank-key`, { value: 'not-a-real-key', origin: 'https://bank.example' })
  await owner.call(`PUT ${env}/connections/bank`, { kind: 'mcp', url: 'https://bank.example/mcp', credential: 'bank-key' })
  await owner.publish(env)
  await owner.call(`PUT ${env}/gate`, { mode: 'enforce' })
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })
  await addBypass(owner, staging)
  await page.goto(`/agents/${slug}/staging/gate`)
  await expect(page.getByText('The draft cannot use the credentials of main')).toBeVisible()
  await inspect(page, 'gate-withheld')
  await button(page, 'Request approval').click()
  await expect(part(page, 'Review')).toContainText('staging cannot use the credentials of main with this content')

  const second = (await join('second@example.com', 'maintainer')).page
  await second.goto(page.url())
  await button(second, 'Approve').click()
  await expect(part(second, 'Review')).toContainText('staging can use the credentials of main with this content')
  await owner.save(staging, { 'notes.md': 'A later edit.\n' })
  await second.reload()
  await expect(part(second, 'Review')).toContainText('This candidate is outdated')
  await inspect(second, 'gate-outdated')
  await page.goto(`${href}/gate`)
  await expect(row(page, 'Use of inherited credentials in staging')).toContainText('Outdated')
})

test('a publish that a child’s gate holds leads to the candidate there', async ({ page, owner }) => {
  const { slug, env, href } = await owner.createExample('Billing Agent', 'invoices')
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })
  await owner.call(`PUT ${env.replace(/main$/, 'staging')}/gate`, { mode: 'enforce' })
  await owner.call(`PUT ${env}/connections/bank`, { kind: 'mcp', url: 'https://bank.example/mcp' })
  await page.goto(`${href}/gate`)
  await button(page, 'Publish').click()
  const dialog = page.getByRole('dialog')
  await button(dialog, 'Publish').click()
  await page.goto((await link(dialog, 'Review the candidate').getAttribute('href')) ?? '')
  await expect(page.getByRole('heading', { name: 'Change to what it inherits from main' })).toBeVisible()
  await expect(part(page, 'Permissions')).toContainText('The connection bank is new')
  await inspect(page, 'gate-inherited')
})
