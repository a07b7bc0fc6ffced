import { expect, inspect, password, test } from './harness'

test('the first screen loads under 300 KB', async ({ page, owner }) => {
  await owner.createAgent('Billing Agent')
  await page.goto('/', { waitUntil: 'networkidle' })
  await expect(page.getByRole('link', { name: /Billing Agent/ })).toBeVisible()
  const sizes = await page.evaluate(() =>
    performance.getEntries().map((entry) => (entry as Partial<PerformanceResourceTiming>).transferSize ?? 0),
  )
  const total = sizes.reduce((sum, size) => sum + size)
  console.log(`The first screen takes ${total} bytes.`)
  expect(total).toBeGreaterThan(50_000)
  expect(total).toBeLessThan(300_000)
})

test('a link leads to its page after signing in, and the top bar publishes by keyboard', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Billing Agent', 'invoices')
  await owner.save(env, { 'AGENTS.md': 'Answer in one sentence.\n' })
  await owner.call('POST /auth/logout')
  await page.goto(`${href}/sessions`)
  await page.getByLabel('E-mail address').fill('owner@example.com')
  await page.getByLabel('Password').fill('not the password')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('alert')).toContainText('wrong')
  await inspect(page, 'sign-in')
  await page.getByLabel('Password').fill(password)
  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { name: 'Sessions', level: 1 })).toBeVisible()

  await page.getByRole('button', { name: 'Environment: main' }).press('Enter')
  await expect(page.getByRole('menuitemradio', { name: /main/ })).toBeFocused()
  await inspect(page, 'environment-selector')
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('dialog')).toContainText('will not be copied')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('button', { name: 'Environment: main' })).toBeFocused()

  await page.getByRole('button', { name: 'Publish', exact: true }).press('Enter')
  await expect(page.getByRole('dialog')).toContainText('Answer in one sentence.')
  await page.keyboard.type('Shorter answers')
  await inspect(page, 'publish')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('button', { name: 'Published' })).toBeVisible()
  expect(await owner.call(`GET ${env}/versions?limit=1`)).toMatchObject({ items: [{ description: 'Shorter answers', current: true }] })
})
