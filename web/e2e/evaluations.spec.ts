import { button, expect, inspect, link, row, submit, test } from './harness'
import { exampleFile } from './invoices'

test('an evaluation shows what failed, and passes once the case is mended', async ({ page, owner }) => {
  const { env, href } = await owner.createExample('Payables', 'invoices')
  const file = 'workflows/invoices/tests/short-delivery.test.yaml'
  const sound = await exampleFile(file)
  await owner.save(env, { [file]: sound.replace('amount: 1912', 'amount: 2320') })
  await page.goto(`${href}/evaluations`)
  await expect(page.getByText('No evaluations yet')).toBeVisible()
  await inspect(page, 'evaluations-empty')
  await button(page, 'Run cases').click()
  await submit(page, 'Run', { Workflow: 'invoices' })

  await expect(page.getByText(/1 of 2 passed$/)).toBeVisible()
  const failed = page.getByRole('listitem').filter({ has: page.getByRole('img', { name: 'Failed' }) })
  await expect(failed).toHaveText(/Step 6.*variables.*2320.*1912/)
  await inspect(page, 'evaluation')

  await owner.save(env, { [file]: sound })
  await button(page, 'Run all again').click()
  await expect(page.getByText(/2 of 2 passed$/)).toBeVisible()
  await link(page.getByRole('main'), 'Evaluations').click()
  await expect(row(page, 'invoices')).toHaveText([/Passed/, /Failed/])
  await inspect(page, 'evaluations')
  await row(page, 'Failed').getByRole('link').click()
  await button(page, 'Delete').click()
  await submit(page, 'Delete')
  await expect(row(page, 'invoices')).toHaveText([/Passed/])
})
