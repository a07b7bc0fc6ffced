import { execFileSync } from 'node:child_process'
import { button, expect, inspect, link, row, submit, test, type Schemas } from './harness'

const served = `instructions: Work.
states:
  work:
    triggers:
      order: { type: webhook, connection: shop, requires: [{ name: amount, type: number }] }
      morning: { type: schedule, cron: "0 9 * * 1-5" }
    instructions: Work.
`

test('a trigger gives a command that works, runs now and listens', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Orders', { template: 'blank' })
  await owner.connectModel(env, model.url)
  await owner.call(`PUT ${env}/credentials/shop-secret`, { value: 'a shared secret' })
  await owner.call(`PUT ${env}/connections/shop`, { kind: 'access', scheme: 'hmac-sha256', credential: 'shop-secret' })
  await owner.save(env, { 'workflows/work/workflow.yaml': served })
  await owner.publish(env)
  await page.goto(`${href}/triggers`)
  await expect(row(page, 'morning')).toContainText(/At 09:00.*Monday through Friday/)
  await button(page, 'Listen to order').click()
  await submit(page, 'Listen')
  await button(page, 'How to call order').click()
  await expect(page.getByRole('dialog')).toContainText('guarded by the connection shop')
  await inspect(page, 'trigger-command')
  const command = await page.getByRole('dialog').locator('code').innerText()
  expect(
    execFileSync('sh', ['-c', `${command} -s`], { env: { PATH: process.env.PATH, SECRET: 'a shared secret' }, encoding: 'utf8' }),
  ).toContain('sessionId')
  await page.keyboard.press('Escape')
  await expect(link(page, 'Last heard')).toBeVisible()
  await inspect(page, 'triggers-controls')
  await button(page, 'Run morning now').click()
  await submit(page, 'Run now')
  await expect(page.getByText('This is a scripted answer.')).toBeVisible()
  await expect(page.getByText(/^Production · /)).toBeVisible()
})

test('a cap below one call warns, and Model Spending shows what it holds', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Writer')
  await owner.connectModel(env, model.url)
  await owner.publish(env)
  await page.goto(`${href}/environment/spending`)
  await button(page, 'Set cap of announce').click()
  await submit(page, 'Save cap', { USD: '0.01' })
  await expect(page.getByText('reserves at least $0.0819')).toBeVisible()
  await owner.call(`POST ${env}/sessions?wait=true`, { workflow: 'announce', mode: 'production', message: 'Hi' })
  await page.reload()
  await expect(page.getByText('A cap holds 1 session of announce')).toBeVisible()
  await inspect(page, 'spending-held')
})

test('a release waits in the Inbox of a second member, and only under an enforced gate', async ({ page, owner, join }) => {
  const { env, href } = await owner.createExample('Writer', 'starter')
  await owner.save(env, {
    'workflows/more/workflow.yaml': 'instructions: Work.\nstates: { a: { triggers: { manual: }, instructions: Work. } }\n',
  })
  await page.goto(href)
  await button(page, 'Publish').click()
  await expect(page.getByRole('dialog')).toContainText('nobody has to approve that')
  await expect(page.getByRole('dialog')).not.toContainText('second member')
  await inspect(page, 'publish-report')

  await owner.call(`PUT ${env}/gate`, { mode: 'enforce' })
  await owner.call(`POST ${env}/checks`, {})
  const second = await join('second@example.com', 'maintainer')
  await second.page.goto('/')
  await link(second.page, 'Inbox, 1 waiting').click()
  await inspect(second.page, 'inbox-release')
  await row(second.page, 'Publish of the draft').click()
  await button(second.page, 'Approve').click()
  await expect(link(second.page, 'Inbox')).toBeVisible()
})

test('a promote can be undone after a rename, and a connection keeps its comments', async ({ page, owner, model }) => {
  const { slug, env, href } = await owner.createAgent('Writer')
  const data = `# Ask the platform team\nversion: 1\nkind: llm\nbaseUrl: ${model.url} # for now\n`
  await page.request.put(`/api/v1${env}/connections/llm`, { data, headers: { 'Content-Type': 'application/yaml' } })
  await page.goto(`${href}/environment/connections`)
  await button(page, 'Edit llm').click()
  await submit(page, 'Save connection', { Temperature: '0.5' })
  expect(await owner.call(`GET ${env}/files/.archmax/connections/llm.yml`)).toMatch(
    /^# Ask the platform team\n[^]*# for now\n[^]*temperature: 0.5/,
  )

  await owner.publish(env)
  const staging = `/agents/${slug}/environments/staging`
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })
  await expect.poll(async () => (await owner.call<Schemas['Environment']>(`GET ${staging}`)).status).toBe('ready')
  await owner.save(staging, { 'notes.md': 'New.' })
  await owner.publish(staging)
  await owner.call(`POST ${staging}/promote`, {})
  await owner.call(`PATCH ${staging}`, { name: 'trial' })
  await page.goto(`/agents/${slug}/trial/environment/versioning`)
  await button(page, 'Undo').click()
  await submit(page, 'Undo')
  await expect(page.getByText('main has its previous content again')).toBeVisible()
})
