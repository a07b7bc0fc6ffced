import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { button, expect, fill, inspect, row, submit, test } from './harness'

const operations = Array.from({ length: 30 }, (_, n) => `  /crates/${n}: { post: { operationId: pack${n}, summary: Pack crate ${n} } }`)
const document = [
  'openapi: 3.1.0',
  'servers: [{ url: /v2 }]',
  'paths:',
  '  /orders: { get: { operationId: listOrders } }',
  ...operations,
].join('\n')

test('import chosen operations of a REST API, and test connections', async ({ page, owner }) => {
  const shop = createServer((request, response) => {
    const allowed = request.url === '/openapi.yaml' || request.headers.authorization === 'Bearer kept-secret'
    response.writeHead(allowed ? 200 : 401).end(request.url === '/openapi.yaml' ? document : '[]')
  })
  await new Promise<void>((listening) => shop.listen(0, '127.0.0.1', listening))
  const origin = `http://127.0.0.1:${(shop.address() as AddressInfo).port}`
  const { env, href } = await owner.createExample('Billing Agent', 'invoices')
  await owner.call(`PUT ${env}/connections/gone`, { kind: 'mcp', url: `${origin}/mcp`, credential: 'unsaved' })
  const dialog = page.getByRole('dialog')

  await page.goto(`${href}/environment/connections`)
  await button(page, 'New connection').click()
  await page.getByRole('radio', { name: /^REST API/ }).check()
  await fill(dialog, { Name: 'shop', 'Import from a URL': `${origin}/openapi.yaml` })
  await button(page, 'List its operations').click()
  await expect(dialog.getByText('0 of 31 chosen')).toBeVisible()
  await expect(dialog.getByLabel('Base URL')).toHaveValue(`${origin}/v2`)
  await dialog.getByRole('checkbox', { name: 'pack1', exact: true }).check()
  await inspect(page, 'new-rest-api')
  await fill(dialog, { 'Find an operation': 'get orders' })
  await dialog.getByRole('checkbox').check()
  await submit(page, 'Save connection', { Secret: 'kept-secret', 'Tools that are safe to repeat': 'pack1' })
  await expect(row(page, 'REST API')).toContainText('shop-key')
  await inspect(page, 'connections-with-tests')

  await button(page, 'Test shop').click()
  await expect(dialog).toContainText('GET /orders answered with status 200')
  await expect(dialog).toContainText('shop__pack1, shop__listOrders')
  await inspect(page, 'tested-connection')
  await button(page, 'Done').click()
  await button(page, 'Test gone').click()
  await expect(dialog.getByRole('alert')).toContainText('needs the credential unsaved')
  shop.close()
})
