import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { button, expect, fill, inspect, row, submit, test } from './harness'

test('connect an MCP server by OAuth, and disconnect it', async ({ page, owner, faults }) => {
  faults.allow(/502.*error=access_denied/)
  let consents = false
  const provider = createServer((request, response) => {
    const { pathname, searchParams: asked } = new URL(request.url ?? '', 'http://localhost')
    if (pathname === '/authorize') {
      const answer = consents ? 'code=granted' : 'error=access_denied'
      response.writeHead(302, { location: `${asked.get('redirect_uri')}?${answer}&state=${asked.get('state')}` }).end()
    } else {
      response.writeHead(200, { 'content-type': 'application/json' }).end('{"access_token":"kept-token"}')
    }
  })
  await new Promise<void>((listening) => provider.listen(0, '127.0.0.1', listening))
  const origin = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`
  const { href } = await owner.createExample('Billing Agent', 'invoices')
  const dialog = page.getByRole('dialog')

  await page.goto(`${href}/environment/connections`)
  await button(page, 'New connection').click()
  await page.getByRole('radio', { name: /^MCP server/ }).check()
  await fill(dialog, { Name: 'crm', URL: 'https://crm.example/mcp' })
  await dialog.getByLabel('OAuth').selectOption('sign-in')
  await fill(dialog, { 'Authorization URL': `${origin}/authorize`, 'Token URL': `${origin}/token`, 'Client id': 'billing' })
  await inspect(page, 'new-oauth-connection')
  await submit(page, 'Save connection', { 'Client secret': 'kept-secret' })
  await expect(row(page, 'MCP server')).toContainText('Sign-in needed')

  await button(page, 'Connect crm').click()
  await expect(page.getByText('The provider refused the sign-in (access_denied).')).toBeVisible()
  await inspect(page, 'refused-connect')
  await page.goto(`${href}/environment/connections`)
  consents = true
  await button(page, 'Connect crm').click()
  await expect(row(page, 'MCP server')).toContainText('Signed in')
  await inspect(page, 'connected-by-oauth')

  await button(page, 'Disconnect crm').click()
  await button(page, 'Disconnect').click()
  await expect(row(page, 'MCP server')).toContainText('Sign-in needed')

  await owner.call('POST /kits', {
    name: 'Tools',
    tools: {
      servers: {
        crm: { url: `${origin}/mcp`, oauth: { tokenUrl: `${origin}/token`, authorizeUrl: `${origin}/authorize`, clientId: 'kit' } },
      },
    },
  })
  await page.goto('/kits/tools/tools')
  await button(page, 'Connect crm').click()
  await expect(row(page, 'crm')).toContainText('Signed in')
  await inspect(page, 'kit-connected-by-oauth')
  await button(page, 'Edit crm').click()
  await expect(dialog.getByLabel('Client id')).toHaveValue('kit')
  await inspect(page, 'kit-server-with-oauth')
  provider.close()
})
