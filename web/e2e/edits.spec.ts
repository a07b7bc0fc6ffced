import type { Route } from '@playwright/test'
import { button, expect, fill, inspect, link, password, retype, submit, test } from './harness'

test('unsaved edits survive a failed save, a link and the end of a sign-in', async ({ page, owner, faults }) => {
  const { env, href } = await owner.createAgent('Billing Agent')
  const prompt = page.getByRole('textbox', { name: 'System prompt' })
  await page.goto(`${href}/agent`)
  await fill(page, { 'System prompt': 'An hour of work.', Description: 'x'.repeat(501) })
  await button(page, 'Save').click()
  await expect(page.getByRole('alert')).toContainText('500')

  await fill(page, { Description: 'Short.' })
  faults.allow(/ERR_INTERNET_DISCONNECTED/)
  await page.context().setOffline(true)
  await button(page, 'Save').click()
  await expect(page.getByRole('alert')).toContainText('could not be reached')
  await page.context().setOffline(false)

  await link(page, 'Skills').click()
  await submit(page, 'Cancel')
  await expect(prompt).toHaveText('An hour of work.')

  await owner.call('POST /auth/logout')
  await button(page, 'Save').click()
  await submit(page, 'Sign in', { Password: password })
  await button(page, 'Save').click()
  await expect(link(page, '1 pending change')).toBeVisible()
  expect(await owner.call(`GET ${env}/profile`)).toMatchObject({
    prompt: expect.stringContaining('An hour of work.'),
    description: 'Short.',
  })

  await retype(prompt, 'A whim.')
  await link(page, 'Skills').click()
  await submit(page, 'Leave')
  await expect(page.getByText('No skills yet')).toBeVisible()
})

test('a link that is followed during a save waits for it, and asks only if the save failed', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Billing Agent')
  const held: Route[] = []
  await page.route('**/profile', (route) => (route.request().method() === 'PATCH' ? held.push(route) : route.fallback()))
  const saveAndLeave = async (description: string) => {
    await fill(page, { Description: description })
    await button(page, 'Save').click()
    await expect.poll(() => held.length).toBe(1)
    await expect(button(page, 'Save')).toBeDisabled()
    await link(page, 'Files').click()
    await link(page, 'Skills').click()
    await held.pop()?.continue()
  }
  await page.goto(`${href}/agent`)
  await saveAndLeave('x'.repeat(501))
  await submit(page, 'Cancel')
  await expect(page.getByRole('alert')).toContainText('500')

  await saveAndLeave('Short.')
  await expect(page.getByText('No skills yet')).toBeVisible()
  expect(await owner.call(`GET ${env}/profile`)).toMatchObject({ description: 'Short.' })
})

test('two editors get a conflict, not a silent overwrite', async ({ page, owner, join }) => {
  const { env, href } = await owner.createAgent('Billing Agent', { template: 'invoices' })
  const { page: other } = await join('maintainer@example.com', 'maintainer')
  for (const [at, editor, file, choice, kept] of [
    ['agent', 'System prompt', 'AGENTS.md', 'Overwrite with mine', 'Mine.'],
    ['skills/payables', 'skills/payables/SKILL.md', 'skills/payables/SKILL.md', 'Use theirs', 'Theirs.'],
  ] as const) {
    await Promise.all([page.goto(`${href}/${at}`), other.goto(`${href}/${at}`)])
    await fill(page, { [editor]: 'Mine.' })
    await fill(other, { [editor]: 'Theirs.' })
    await button(other, 'Save').click()
    await expect(other.getByText('Saved to the draft')).toBeVisible()

    // Coming back to the tab loads their version, which must not make the save look up to date.
    await Promise.all([page.waitForResponse(/profile|SKILL/), page.evaluate(() => dispatchEvent(new Event('visibilitychange')))])
    await button(page, 'Save').click()
    await expect(page.getByRole('alert')).toContainText('Someone else saved this')
    await expect(page.getByRole('textbox', { name: editor })).toHaveText('Mine.')
    expect(await owner.call(`GET ${env}/files/${file}`)).toContain('Theirs.')
    await inspect(page, `conflict-${file.replace(/.*\//, '')}`)

    await button(page, choice).click()
    await expect(button(page, 'Save')).toBeDisabled()
    await expect(page.getByRole('textbox', { name: editor })).toHaveText(kept)
    await expect.poll(() => owner.call(`GET ${env}/files/${file}`)).toContain(kept)
  }
})

test('a page that fails to load says so, and tries again', async ({ page, owner, faults }) => {
  const { href } = await owner.createAgent('Billing Agent')
  faults.allow(/status of 502/)
  await page.route('**/versions*', (route) => route.fulfill({ status: 502, body: 'Bad gateway' }))
  await page.goto(`${href}/environment/versioning`)
  await expect(page.getByRole('alert')).toContainText('status 502')
  await inspect(page, 'failure')
  await page.unrouteAll()
  await button(page, 'Try again').click()
  await expect(page.getByText('Created from the starter template')).toBeVisible()
  await page.goto('/agents/nobody')
  await expect(page.getByRole('alert')).toContainText('There is no agent "nobody"')
})
