import { openWork, problemsIn, save, stateIn } from './editor'
import { button, expect, fill, inspect, test, type Schemas } from './harness'

test('a webhook is set up in the form, and its deliveries say what became of each request', async ({ page, owner }) => {
  const { env, href, saved } = await openWork(page, owner)
  await stateIn(page, 'greet').click()
  await page.getByRole('combobox', { name: 'Triggers' }).fill('bell')
  await page.keyboard.press('Enter')
  const form = page.getByRole('region', { name: 'Trigger bell' })
  await form.getByLabel('Type of bell').selectOption('schedule')
  await fill(form, { 'Cron line': '0 0 31 2 *' })
  await expect(problemsIn(page)).toContainText('never comes')
  await form.getByLabel('Type of bell').selectOption('webhook')
  await form.getByLabel('Answer with').selectOption('200')
  await fill(form, { 'Only when': 'payload.rings > 1', 'Know a redelivery by': 'Id' })
  await expect(problemsIn(page)).toContainText('No problems')
  await inspect(page, 'editor-trigger')
  await save(page)
  expect(await saved()).toMatch(/bell: \{ type: webhook, status: 200, when: .?payload.rings > 1.?, dedupe: Id \}/)

  await owner.publish(env)
  const { items } = await owner.call<{ items: Schemas['Trigger'][] }>(`GET ${env}/triggers`)
  for (const body of ['{"rings": 2, "Id": 1}', '{"rings": 2, "Id": 1}', '{"rings": 1}', '{"rings": "2"}']) {
    await fetch(items.find(({ id }) => id === 'bell')?.url ?? '', { method: 'POST', body })
  }
  await page.goto(`${href}/triggers`)
  await button(page, 'Deliveries to bell').click()
  const deliveries = page.getByRole('table', { name: 'Deliveries' })
  await expect(deliveries).toContainText(/Refused with 422.*Dropped.*payload.rings > 1.*Redelivery.*Accepted/)
  await inspect(page, 'triggers-deliveries')
  await deliveries.getByRole('link').first().click()
  await expect(page).toHaveURL(/\/sessions\/.+/)
})
