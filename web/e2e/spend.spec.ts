import { createDesk } from './desk'
import { button, expect, inspect, link, row, submit, test } from './harness'

test('a webhook is fired by its URL, and its spend is charted and capped', async ({ page, owner, model }) => {
  const { env, href } = await createDesk(owner, model.url)
  const fire = (url: string) => page.request.post(`${url}?wait=true`, { data: { text: 'Where is my parcel?' } })
  await page.goto(`${href}/triggers`)
  const address = row(page, 'webhook').locator('code')
  await expect(row(page, 'schedule')).toContainText('Europe/Berlin, next in')
  await inspect(page, 'triggers')
  const first = await address.innerText()
  await button(page, 'Rotate the URL of ticket').click()
  await submit(page, 'Rotate URL')
  await expect(address).not.toHaveText(first)
  expect((await fire(first)).status()).toBe(404)
  const url = await address.innerText()
  for (let i = 0; i < 10; i++) expect((await fire(url)).status()).toBe(200)

  await link(page, 'Environment').click()
  await link(page, 'Model Spending').click()
  // Ten calls of 1,200 tokens at $2.50 a million, and of 80 at $10.
  await expect(page.getByRole('img', { name: /^Spend by day/ })).toHaveAccessibleName(/\$0\.04 in 10 calls/)
  await button(page, 'Set cap of tickets').click()
  await submit(page, 'Save cap', { USD: '0.05', 'For each': 'month' })
  await expect(row(page, 'tickets')).toContainText('$0.04 of $0.05 this month')
  await inspect(page, 'spending')
  expect(await (await fire(url)).json()).toMatchObject({ status: 'awaiting_input' })
  await button(page, 'Remove the cap of tickets').click()
  await submit(page, 'Remove cap')
  expect(await owner.call(`GET ${env}/spend-caps`)).toEqual({ items: [] })
})
