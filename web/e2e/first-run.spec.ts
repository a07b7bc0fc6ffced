import { button, expect, fill, inspect, link, Member, password, row, submit, test, upload, type Page, type Schemas } from './harness'

const env = '/agents/billing-agent/environments/main'

/** A wide picture that is red at both ends, and blue in its middle square. */
const widePicture = (page: Page) =>
  page.evaluate(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 1800, height: 600 })
    const context = canvas.getContext('2d') as CanvasRenderingContext2D
    for (const [i, colour] of ['#f00', '#06c', '#f00'].entries()) {
      context.fillStyle = colour
      context.fillRect(i * 600, 0, 600, 600)
    }
    return canvas.toDataURL().split(',')[1] ?? ''
  })

test('from the first run to a published agent', async ({ page, server, model }) => {
  const owner = new Member(page.request)
  await page.goto('/')
  await expect(page.getByRole('heading')).toHaveText('This server is not set up yet')
  await page.goto(server.setupLink)
  await fill(page, { Organization: 'Example Co', 'Your name': 'Owner', 'E-mail address': 'owner@example.com', Password: password })
  await inspect(page, 'set-up')
  await button(page, 'Create organization').click()

  await expect(page.getByText('No agents yet')).toBeVisible()
  await inspect(page, 'agents-empty')
  await button(page, 'New agent').click()
  await page.getByRole('radio', { name: /^Starter/ }).check()
  await inspect(page, 'new-agent')
  await submit(page, 'Create agent', { Name: 'Billing Agent' })
  await expect(button(page, 'Published')).toBeVisible()
  await expect(page.getByText('No model is configured')).toBeVisible()

  await link(page, 'Add a model provider first').click()
  await button(page, 'New connection').click()
  await button(page, 'Add a rate').click()
  await fill(page.getByRole('dialog'), {
    Name: 'Scripted',
    'Base URL': model.url,
    Secret: 'sk-kept-secret',
    'Model ID': 'scripted',
    Input: '2.5',
    Output: '10',
  })
  await inspect(page, 'new-connection')
  await submit(page, 'Save connection')
  await expect(row(page.getByRole('table', { name: 'Credentials' }), 'scripted-key')).toContainText(model.url)

  await link(page, 'Agent').click()
  await fill(page, { 'Agent connection': 'scripted', 'Agent model ID': 'another' })
  await expect(page.getByText('Its spend cannot be measured')).toBeVisible()
  const [prompt, description] = ['# Payables\n\nYou check invoices against their orders.\n', 'Checks invoices before they are paid.']
  await fill(page, { 'Agent model ID': 'scripted', 'System prompt': prompt, Description: description, 'Recursion limit': '40' })
  await upload(page, 'Choose a picture', 'notes.png', 'not a picture', 'image/png')
  await expect(page.getByRole('alert')).toContainText('notes.png is not a PNG')
  await upload(page, 'Choose a picture', 'wide.png', Buffer.from(await widePicture(page), 'base64'), 'image/png')
  await expect(button(page, 'Remove')).toBeVisible()
  await inspect(page, 'agent')
  await button(page, 'Save').click()
  await expect(link(page, '4 pending changes')).toBeVisible()
  expect(await owner.call(`GET ${env}/profile`)).toMatchObject({ prompt, description, recursionLimit: 40, model: { model: 'scripted' } })
  const icon = await page.evaluate(async (url) => {
    const picture = await createImageBitmap(await (await fetch(url)).blob())
    const context = new OffscreenCanvas(1, 1).getContext('2d')
    context?.drawImage(picture, -2, -2)
    return [picture.width, picture.height, ...(context?.getImageData(0, 0, 1, 1).data ?? [])]
  }, `/api/v1${env}/icon`)
  expect(icon).toEqual([512, 512, 0, 0x66, 0xcc, 255])
  await expect(button(page, 'Agent: Billing Agent').locator('img')).toHaveJSProperty('naturalWidth', 512)

  await button(page, 'Publish').click()
  await submit(page, 'Publish', { Description: 'Connect a model' })
  await expect(button(page, 'Published')).toBeVisible()
  const outcome = await owner.call<Schemas['Outcome']>(`POST ${env}/sessions?wait=true`, {
    workflow: 'announce',
    mode: 'production',
    message: 'Hello',
  })
  expect(outcome).toMatchObject({ reply: 'This is a scripted answer.' })
  await page.goto(server.setupLink)
  await expect(page.getByRole('heading')).toHaveText('This server is already set up')
})
