import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { copyFile, mkdir, symlink } from 'node:fs/promises'
import { json } from 'node:stream/consumers'
import {
  button,
  expect,
  fill,
  inspect,
  link,
  listen,
  row,
  submit,
  submitToProduction,
  test,
  upload,
  type Page,
  type Schemas,
} from './harness'

/** The tar of a root file system that holds only busybox. */
async function busyboxRoot() {
  const root = test.info().outputPath('root')
  await mkdir(`${root}/bin`, { recursive: true })
  await copyFile('/bin/busybox', `${root}/bin/busybox`)
  for (const applet of ['sh', 'cat', 'mkdir', 'sleep']) await symlink('busybox', `${root}/bin/${applet}`)
  return execFileSync('tar', ['-c', '-C', root, 'bin'], { maxBuffer: 1 << 24 })
}

async function run(page: Page, command: string, output: string) {
  await page.getByLabel('Command', { exact: true }).fill(command)
  await page.keyboard.press('Enter')
  await expect(page.getByRole('log', { name: 'Console output' })).toContainText(output)
}

test('bake and link a kit', async ({ page, owner, model, faults }) => {
  const { env, href } = await owner.createAgent('Analyst', { kind: 'assistant' })
  await owner.connectModel(env, model.url)
  await owner.publish(env)
  const { ready, missing = '' } = await owner.call<Schemas['SandboxSupport']>('GET /sandbox')
  test.skip(!ready || !existsSync('/bin/busybox'), `It needs machines and busybox-static. ${missing}`)
  const root = await busyboxRoot()
  const log = page.getByRole('log', { name: 'Bake log' })
  const bakeWith = async (script: string) => {
    await link(page, 'Sandbox').click()
    await fill(page, { 'Init script': script })
    await button(page, 'Save').click()
    await expect(page.getByText('Unsaved edits')).toHaveCount(0)
    await link(page, 'Snapshots').click()
    await button(page, 'Bake').click()
  }

  await page.goto('/kits')
  await button(page, 'New kit').click()
  await submit(page, 'Create kit', { Name: 'Data tools' })
  await link(page, 'Variables').click()
  await button(page, 'New variable').click()
  await submit(page, 'Save variable', { Name: 'REGION', Value: 'us' })
  await link(page, 'Sandbox').click()
  await button(page, 'Add a sandbox').click()
  await upload(page, 'Upload an archive', 'root.tar', root)
  await expect(page.getByLabel('Runtime')).toHaveValue('archive')
  await bakeWith('echo first > /made\necho "Made the first one"')
  await expect(log).toContainText('Made the first one')
  await expect(row(page, 'Current')).toBeVisible()

  // This bake never ends by itself, so what it has printed came while it ran.
  await bakeWith('echo "Still at work"\nsleep 600')
  await expect(log).toContainText('Still at work')
  await inspect(page, 'kit-baking')
  faults.allow(/ERR_INCOMPLETE_CHUNKED_ENCODING .*\/events/) // stopping a bake cuts its stream off
  await row(page, 'Baking…')
    .getByRole('button', { name: /^Delete/ })
    .click()
  await submit(page, 'Delete snapshot')
  await bakeWith('echo "No such package" >&2\nexit 7')
  await expect(row(page, 'Failed')).toBeVisible()
  await expect(log).toContainText('No such package')
  await bakeWith('echo second > /made')
  await button(page, 'Roll back').click()
  await submit(page, 'Roll back')
  await expect(row(page, 'Current, outdated')).toBeVisible()
  await inspect(page, 'kit-snapshots')

  await link(page, 'Links').click()
  await button(page, 'Link an environment').click()
  await submit(page, 'Link')
  await inspect(page, 'kit-links')
  await link(page, 'Sandbox').click()
  await fill(page, { 'Memory, in MiB': '256' })
  await expect(page.getByText('The sessions of analyst/main get it')).toBeVisible()
  await inspect(page, 'kit-sandbox')
  await button(page, 'Save').click()
  await expect(page.getByText('Unsaved edits')).toHaveCount(0)

  await page.goto(`${href}/kit`)
  await expect(page.getByText('Locked by the kit Data tools')).toBeVisible()
  await expect(page.getByLabel('Init script')).toBeDisabled()
  await button(page, 'New variable').click()
  await submitToProduction(page, 'Save variable', { Name: 'REGION', Value: 'eu' })
  await inspect(page, 'environment-kit')

  await link(page, 'Open the kit').click()
  await link(page, 'Console').click()
  await run(page, 'echo $(cat /made) in $REGION', 'first in us')
  await fill(page, { 'Whose variables': 'analyst/main' })
  await run(page, 'echo $(cat /made) in $REGION; cat /nothing', 'first in eu')
  await expect(page.getByRole('log')).toContainText('exit 1')
  await inspect(page, 'kit-console')
  await button(page, 'Stop machine').click()
  await expect(page.getByText('Your first command starts a machine')).toBeVisible()

  model.script = ({ messages }) => {
    const result = messages.find(({ role }) => role === 'tool')
    return result ? { say: String(result.content) } : { tool: 'sandbox_exec', args: { command: 'echo $(cat /made) in $REGION' } }
  }
  const outcome = await owner.call<Schemas['Outcome']>(`POST ${env}/sessions?wait=true`, {
    workflow: 'chat',
    mode: 'production',
    message: 'Look.',
  })
  expect(outcome.reply).toContain('first in eu')

  await page.goto(`${href}/kit`)
  await button(page, 'Unlink').click()
  await submitToProduction(page, 'Unlink')
  await inspect(page, 'environment-kit-empty')
  await button(page, 'Set up a terminal').click()
  await upload(page, 'Upload an archive', 'root.tar', root)
  await expect(page.getByLabel('Runtime')).toHaveValue('archive')
  await fill(page, { 'Init script': 'echo own > /made' })
  await button(page, 'Save').click()
  await expect(page.getByText('Unsaved edits')).toHaveCount(0)
  await button(page, 'New variable').click()
  await submit(page, 'Save variable', { Name: 'REGION', Value: 'asia' })
  await run(page, 'echo $(cat /made) in $REGION', 'own in asia')
})

/** An MCP server with two tools, for a caller who has the token. */
const startTools = () =>
  listen((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    if (request.headers.authorization !== 'Bearer the-token') return response.writeHead(401).end()
    return void json(request).then((message) => {
      const { id, method } = message as { id?: number; method: string }
      const results: Record<string, object> = {
        initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'crm', version: '1' } },
        'tools/list': { tools: ['find', 'erase'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
      }
      const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'No such method' } }
      if (id === undefined) response.writeHead(202).end()
      else response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
    })
  })

test('a kit gets tools and knowledge', async ({ page, owner }) => {
  const tools = await startTools()
  await owner.call('POST /kits', { name: 'Support tools', variables: { CRM_TOKEN: 'the-token' } })
  await page.goto('/kits/support-tools')
  await button(page, 'New server').click()
  await fill(page, { 'Tools that only read': 'find, list' })
  await inspect(page, 'kit-server')
  await submit(page, 'Save server', { Name: 'crm', URL: tools.url, Headers: 'Authorization: Bearer ${CRM_TOKEN}\n' })
  expect(await owner.call('GET /kits/support-tools')).toMatchObject({ tools: { servers: { crm: { readOnly: ['find', 'list'] } } } })
  await expect(row(page, 'crm')).toContainText('2 tools')
  await button(page, 'New group').click()
  await page.getByLabel('crm__find').check()
  await submit(page, 'Save group', { Name: 'readers' })
  await expect(row(page, tools.url)).toContainText('1 of 2 tools')
  await inspect(page, 'kit-tools')

  await button(page, 'Edit readers').click()
  await owner.call('PATCH /kits/support-tools', { tools: {} })
  await button(page, 'Save group').click()
  await expect(page.getByRole('alert')).toContainText('changed')
  await submit(page, 'Cancel')
  tools.stop()

  await link(page, 'Knowledge').click()
  await upload(page, 'Upload', 'returns.md', '# Returns\n\nA customer may return an unused item within 30 days, and is refunded in full.\n')
  await fill(page, { 'Words to look for': 'refund' })
  await page.keyboard.press('Enter')
  await expect(page.getByRole('list', { name: 'Passages' })).toContainText('within 30 days')

  const embeddings = await listen((request, response) => {
    void json(request).then((sent) => {
      const data = (sent as { input: string[] }).input.map((_, index) => ({ index, embedding: [1, 2, 3] }))
      if (request.headers.authorization === 'Bearer right') response.end(JSON.stringify({ data, usage: { prompt_tokens: 1000 } }))
      else response.writeHead(401).end('{"error": "Unknown key"}')
    })
  })
  await fill(page, { 'Base URL': embeddings.url, Model: 'scripted', Key: 'wrong', 'USD for a million tokens': '20' })
  await button(page, 'Test').click()
  await expect(page.getByRole('alert')).toContainText('Unknown key')
  await fill(page, { Key: 'right' })
  await button(page, 'Test').click()
  await expect(page.getByText('Its vectors have 3 numbers')).toBeVisible()
  await button(page, 'Save').click()
  await expect(page.getByText('1 of 1 passage')).toBeVisible()
  await fill(page, { 'Words to look for': 'money back' })
  await page.keyboard.press('Enter')
  await expect(page.getByRole('list', { name: 'Passages' })).toContainText('within 30 days')
  await inspect(page, 'kit-knowledge')
  await button(page, 'Remove model').click()
  await submit(page, 'Remove model')
  await expect(page.getByText('No passage has these words')).toBeVisible()
  embeddings.stop()

  await link(page, 'Variables').click()
  await expect(row(page, '********')).toContainText('CRM_TOKEN')
  await inspect(page, 'kit-variables')
  await link(page.getByRole('main'), 'Kits').click()
  await inspect(page, 'kits')
  await page.goto('/kits/support-tools/settings')
  await inspect(page, 'kit-settings')
  await button(page, 'Delete kit').click()
  await submit(page, 'Delete kit', { 'Type support-tools to confirm': 'support-tools' })
  await expect(page.getByText('No kits yet')).toBeVisible()
})
