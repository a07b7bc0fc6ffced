import { button, expect, link, test, upload } from './harness'

const markup = '<img id=planted src=x onerror=alert(1)><b id=planted>bold</b>'
const script = '<script id=planted>alert(1)</script>'

test('HTML and script in names and files stay text', async ({ page, owner }) => {
  page.on('dialog', (dialog) => {
    throw new Error(`A script ran, and said ${dialog.message()}`)
  })
  const staysText = async (text: string) => {
    await expect(page.getByText(text).locator('visible=true').first()).toBeVisible()
    await expect(page.locator('#planted, a[href^=javascript]')).toHaveCount(0)
  }
  await owner.call('PATCH /organization', { name: script })
  await owner.call('PATCH /me', { name: markup })
  const { env, href } = await owner.createAgent(markup)
  await owner.call(`PATCH ${env}/profile`, { description: script })
  await owner.publish(env, markup)
  await owner.save(env, {
    'skills/notes/SKILL.md': `---\ndescription: ${script}\n---\n${script}\n\n${markup} [Go](javascript:alert(1)) ![Picture](/planted.png)\n`,
  })
  await owner.call(`PUT ${env}/storage/inbox`)

  for (const at of ['/', '/settings/members', '/settings/groups', '/settings/audit', `${href}/skills`, `${href}/environment/versioning`]) {
    await page.goto(at)
    await expect(page.getByRole('main')).toContainText('id=planted')
    await staysText(script)
  }
  await page.goto(`${href}/skills/notes`)
  await page.getByRole('radio', { name: 'Preview' }).check()
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText(markup)
  await expect(page.getByRole('main').getByRole('img')).toHaveCount(0)
  await staysText(script)

  await page.goto(`${href}/files/storage/inbox`)
  const name = '<b id=planted>.html'
  await upload(page, 'Upload', name, script, 'text/html')
  await button(page, `View ${name}`).click()
  await expect(page.getByRole('region', { name: 'Content' })).toHaveText(script)
  await staysText(name)
  await page.keyboard.press('Escape')
  // Opened by its address, the file is saved and not shown.
  const address = await link(page, `Download ${name}`).getAttribute('href')
  await Promise.all([page.waitForEvent('download'), page.evaluate((to) => location.assign(to ?? ''), address)])
})

test('the policy stops a script that got into the page', async ({ page, faults }) => {
  faults.allow(/Content Security Policy/)
  await page.goto('/')
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }))
    return 'ran' in window
  })
  expect(ran).toBe(false)
})
