import { button, expect, fill, inspect, link, submit, test, type Schemas } from './harness'

test('a connection says how its models are spoken to, and the agent gets fallbacks', async ({ page, owner, model }) => {
  const { env, href } = await owner.createAgent('Billing')
  await owner.connectModel(env, model.url)
  await page.goto(`${href}/environment/connections`)
  await button(page, 'New connection').click()
  const dialog = page.getByRole('dialog')
  await button(page, 'Add a model').click()
  await fill(dialog, {
    Name: 'backup',
    'Base URL': model.url,
    Secret: 'sk-kept-secret',
    'Model that differs': 'm2',
    'Its context window': '400000',
  })
  await dialog.getByLabel(/^Key header/).fill('api-key')
  await dialog.getByLabel(/^Context window/).fill('128000')
  await dialog.getByLabel('API', { exact: true }).selectOption('responses')
  await dialog.getByLabel('Reasoning effort', { exact: true }).selectOption('low')
  for (const i of [0, 1]) {
    await button(page, 'Add a rate').click()
    for (const [label, text] of Object.entries({ 'Model ID': 'm2', Input: '3', Output: '15', 'Cache write': '3.75' }))
      await dialog.getByLabel(label, { exact: true }).nth(i).fill(text)
  }
  await button(page, 'Save connection').click()
  await expect(dialog.getByRole('alert')).toContainText('m2 has two rates')
  await button(page, 'Remove this rate').last().click()
  await dialog.getByText('Models that differ').scrollIntoViewIfNeeded()
  await inspect(page, 'model-connection')
  await submit(page, 'Save connection')
  const { items } = await owner.call<{ items: Schemas['Connection'][] }>(`GET ${env}/connections`)
  expect(items.find(({ slug }) => slug === 'backup')).toMatchObject({
    api: 'responses',
    keyHeader: 'api-key',
    contextWindow: 128000,
    reasoningEffort: 'low',
    models: { m2: { contextWindow: 400000 } },
    rates: { m2: { input: 3, output: 15, cacheWrite: 3.75 } },
  })

  await link(page, 'Agent').click()
  for (const [i, id] of ['m2-pro', 'm2-2026-01-15'].entries()) {
    await button(page, 'Add a fallback').click()
    await page.getByLabel(`Model of fallback ${i + 1}`).fill(id)
  }
  await button(page, 'Ask fallback 2 earlier').click()
  await button(page, 'Save').click()
  await expect(page.getByText(/has no rate for/)).toHaveText(/m2-pro, since the rate of m2 is for another model/)
  await page.getByText('Fallback models').scrollIntoViewIfNeeded()
  await inspect(page, 'fallbacks')
  expect((await owner.call<Schemas['Profile']>(`GET ${env}/profile`)).fallbackModels).toEqual([
    { connection: 'backup', model: 'm2-2026-01-15' },
    { connection: 'backup', model: 'm2-pro' },
  ])
})
