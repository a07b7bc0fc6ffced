import { button, expect, fill, inspect, link, row, submit, test, type Page, type Schemas } from './harness'

const spec = (triggers: string) => `instructions: Work.\nstates:\n  only:\n    instructions: Work.\n    triggers: { ${triggers} }\n`
const file = 'workflows/work/workflow.yaml'
const named = (page: Page, name: string) => page.getByRole('dialog', { name })

test("a fork's schedule is paused until it is turned on", async ({ page, owner }) => {
  const { slug, env } = await owner.createAgent('Billing')
  await owner.save(env, { [file]: spec('nightly: { type: schedule, cron: "0 3 1 1 *" }') })
  await owner.publish(env)
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })

  await page.goto(`/agents/${slug}/staging/triggers`)
  await expect(row(page, 'nightly')).toContainText('Paused')
  await inspect(page, 'triggers-paused')
  await button(page, 'Turn on nightly').click()
  await expect(page.getByRole('dialog')).toContainText('those that it inherits from main')
  await submit(page, 'Turn on')
  await expect(row(page, 'nightly')).toContainText('Live')
  await button(page, 'Pause nightly').click()
  await expect(row(page, 'nightly')).toContainText('Paused')
})

test('a typo is published only by force', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Billing')
  const deployed = async () => (await owner.call<{ items: unknown[] }>(`GET ${env}/triggers`)).items.length
  await owner.save(env, { [file]: spec('ticket: { type: webhook }') })
  await owner.publish(env)
  await owner.save(env, { [file]: `${spec('ticket: { type: webhook }')}    transitons: []\n` })

  await page.goto(`${href}/triggers`)
  await button(page, 'Publish').click()
  const [publish, question] = [named(page, 'Publish main'), named(page, 'Break production?')]
  await fill(publish, { Description: 'A typo' })
  await button(publish, 'Publish').click()
  await expect(question).toContainText(`${file}:6:5`)
  await inspect(page, 'publish-breaks')
  await button(question, 'Go back').click()
  await expect(publish).toContainText('nothing was changed')
  expect(await deployed()).toBe(1)

  await button(publish, 'Publish').click()
  await button(question, 'Force it').click()
  await expect(page.getByText('No triggers are deployed')).toBeVisible()
  expect(await owner.call(`GET ${env}/versions`)).toMatchObject({ items: [{ description: 'A typo' }, {}, {}] })
})

test("production keeps its credential while a connection's host and secret are edited", async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Billing')
  const credentials = async () => (await owner.call<{ items: Schemas['Credential'][] }>(`GET ${env}/credentials`)).items
  await owner.call(`PUT ${env}/connections/crm`, {
    kind: 'mcp',
    url: 'https://old.example.com/mcp',
    credential: 'crm-key',
    readOnly: ['find', 'list'],
  })
  await owner.call(`PUT ${env}/credentials/crm-key`, { value: 'old secret', origin: 'https://old.example.com' })
  await owner.publish(env)
  const [original] = await credentials()
  const [dialog, question] = [page.getByRole('dialog').first(), named(page, 'Change production now?')]

  await page.goto(`${href}/environment/connections`)
  await button(page, 'Edit crm').click()
  await fill(dialog, { Secret: 'rotated secret' })
  await button(dialog, 'Save connection').click()
  await expect(question).toContainText('In main, the connection crm would use the new secret of crm-key.')
  await inspect(page, 'confirm-production')
  await button(question, 'Go back').click()
  await expect(dialog).toContainText('Nothing was changed.')

  await fill(dialog, { URL: 'https://new.example.com/mcp' })
  await expect(dialog).toContainText('Production keeps crm-key until you publish.')
  await submit(page, 'Save connection')
  await expect(page.getByText('Saved to the draft, with the new credential crm-key-2')).toBeVisible()
  await expect(row(page, 'MCP server')).toContainText('crm-key-2')
  await inspect(page, 'connections-edited')
  expect(await owner.call(`GET ${env}/connections`)).toMatchObject({ items: [{ readOnly: ['find', 'list'] }] })

  await button(page, 'New credential').click()
  await fill(dialog, { Name: 'crm-key', Secret: 'a mistake' })
  await button(dialog, 'Save credential').click()
  await expect(dialog).toContainText('There is a credential named crm-key already.')
  await button(dialog, 'Cancel').click()
  expect(await credentials()).toEqual([original, expect.objectContaining({ name: 'crm-key-2', origin: 'https://new.example.com' })])

  await button(page, 'Delete crm-key').click()
  await button(dialog, 'Delete credential').click()
  await button(question, 'Change production').click()
  await expect(button(page, 'Delete crm-key')).toHaveCount(0)
})

test("a linked kit's variable is not wiped, and is replaced only when confirmed", async ({ page, owner }) => {
  const { env } = await owner.createAgent('Billing')
  const revision = async () => (await owner.call<Schemas['Kit']>('GET /kits/tools')).revision
  await owner.call('POST /kits', { name: 'Tools', variables: { TOKEN: 'a secret' } })
  await owner.call(`PUT ${env}/kit`, { kit: 'tools' })

  await page.goto('/kits/tools/variables')
  await button(page, 'Replace TOKEN').click()
  const [dialog, question] = [named(page, 'Replace TOKEN'), named(page, 'Change production now?')]
  await button(dialog, 'Save variable').click()
  await expect(dialog.locator('textarea:invalid')).toBeFocused()
  await fill(dialog, { Value: 'another secret' })
  await button(dialog, 'Save variable').click()
  await expect(question).toContainText('In billing/main, the variable TOKEN would get another value.')
  expect(await revision()).toBe(1)
  await button(question, 'Change production').click()
  await expect(page.getByText('Saved TOKEN')).toBeVisible()
  expect(await revision()).toBe(2)
})

test('a window stays in its organization when another window switches', async ({ page, context, owner }) => {
  const { env, href } = await owner.createAgent('Billing')
  await owner.call(`PUT ${env}/storage/ledger/a.csv`, 'of the first')
  const first = (await owner.call<Schemas['Account']>('GET /me')).organization?.id ?? ''
  await owner.call('POST /organizations', { name: 'Second' })
  await page.goto('/settings/organization')
  await expect(button(page, 'Organization: Example Co')).toBeVisible()

  const other = await context.newPage()
  await other.goto('/')
  await button(other, 'Organization: Example Co').click()
  await other.getByRole('menuitemradio', { name: 'Second' }).click()
  await expect(button(other, 'Organization: Second')).toBeVisible()

  const unnamed: string[] = []
  page.on('request', (request) => {
    const url = request.url()
    if (url.includes('/api/') && !url.includes(`/in/${first}/`) && request.headers()['archmax-organization'] !== first) unnamed.push(url)
  })
  await fill(page, { Name: 'Example Ltd' })
  await button(page, 'Save').click()
  await expect(button(page, 'Organization: Example Ltd')).toBeVisible()
  await link(page, 'Members').click()
  await page.getByRole('button', { name: /^Invite/ }).click()
  await fill(page.getByRole('dialog'), { 'E-mail address': 'new@example.com' })
  await page.keyboard.press('Enter')
  await expect(page.getByRole('dialog')).toContainText('/invite/')
  expect(await owner.call(`GET /in/${first}/invitations`)).toMatchObject({ items: [{ email: 'new@example.com' }] })
  expect(await owner.call('GET /invitations')).toMatchObject({ items: [] })
  expect(await owner.call('GET /me')).toMatchObject({ organization: { name: 'Second' } })

  await page.goto(`${href}/files/storage/ledger`)
  const download = await page.getByRole('link', { name: /^Download/ }).getAttribute('href')
  expect(await (await page.request.get(download ?? '')).text()).toBe('of the first')
  expect(unnamed).toEqual([])

  await link(page, 'Triggers').focus()
  await other.goto((await link(page, 'Triggers').getAttribute('href')) ?? '')
  await expect(button(other, 'Organization: Example Ltd')).toBeVisible()
  await expect(other).toHaveURL(`${href}/triggers`)
})

test('a window whose organization was left does not act in another', async ({ page, owner, join, faults }) => {
  faults.allow(/status of 403/)
  const { page: theirs, member } = await join('both@example.com', 'owner')
  await member.call('POST /organizations', { name: 'Second' })
  await theirs.goto('/settings/organization')
  await fill(theirs, { Name: 'Renamed' })
  await owner.call('DELETE /members/both@example.com')
  await button(theirs, 'Save').click()
  await button(named(theirs, 'You are no longer in Example Co'), 'Leave this page').click()
  await expect(button(theirs, 'Organization: Second')).toBeVisible()

  await page.goto('/settings?organization=second')
  await expect(button(page, 'Organization: Example Co')).toBeVisible()
})
