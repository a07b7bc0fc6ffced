import { button, expect, inspect, row, submit, test, type Schemas } from './harness'

test("give machines a header's variable", async ({ page, owner }) => {
  const servers = { crm: { url: 'http://127.0.0.1:1/mcp', headers: { Authorization: 'Bearer ${CRM_TOKEN}' } } }
  await owner.call('POST /kits', { name: 'Sales', variables: { CRM_TOKEN: 'value-one', REGION: 'eu' }, tools: { servers } })
  const stored = async () => (await owner.call<Schemas['Kit']>('GET /kits/sales')).inMachines

  await page.goto('/kits/sales/variables')
  await expect(row(page, 'Give to machines')).toContainText('CRM_TOKEN')
  await inspect(page, 'kit-variables')
  await button(page, 'Give to machines').click()
  await submit(page, 'Give to machines')
  await expect(row(page, 'Keep from machines')).toContainText('Yes')
  expect(await stored()).toEqual({ CRM_TOKEN: true })

  await button(page, 'Keep from machines').click()
  await submit(page, 'Keep from machines')
  await expect(row(page, 'Give to machines')).toContainText('No')
  expect(await stored()).toEqual({ CRM_TOKEN: false })
})
