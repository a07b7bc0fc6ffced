import { button, expect, fill, inspect, link, row, submit, test, upload } from './harness'

test('a skill is written, and its files keep their encoding', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Billing Agent', { template: 'invoices' })
  await page.goto(`${href}/skills`)
  await button(page, 'New skill').click()
  await submit(page, 'Create skill', { Name: 'Late fees', Description: 'Rates: what to charge when a payment is late.' })
  await upload(page, 'Upload', 'rates.csv', '\uFEFFdays,fee\r\n30,5\r\n')
  await link(page, 'rates.csv').click()
  await page.getByRole('textbox', { name: 'skills/late-fees/rates.csv' }).press('Control+End')
  await page.keyboard.type('60,12\n')
  await button(page, 'Save').click()
  await expect.poll(() => owner.call(`GET ${env}/files/skills/late-fees/rates.csv`)).toBe('\uFEFFdays,fee\r\n30,5\r\n60,12\r\n')

  await expect(button(page, 'Save')).toBeDisabled()
  await link(page.getByRole('main'), 'Skills').click()
  await expect(row(page, 'late-fees')).toContainText('DraftRates: what to charge')
  await inspect(page, 'skills')
  await page.getByRole('link', { name: /^payables/ }).click()
  await expect(page.getByRole('textbox')).toContainText('Paying suppliers')
  await inspect(page, 'skill')
  await button(page, 'More').click()
  await page.getByRole('menuitem', { name: 'Delete skill' }).click()
  await submit(page, 'Delete')
  await expect(page.getByRole('row')).toHaveCount(2)
  await expect(link(page, '5 pending changes')).toBeVisible()
})

test('Storage takes uploads, and a mount joins the draft', async ({ page, owner }) => {
  const { env, href } = await owner.createAgent('Billing Agent')
  await page.goto(`${href}/files`)
  await inspect(page, 'files-empty')
  await button(page, 'New folder').click()
  await submit(page, 'Create folder', { Name: 'ledger' })
  await upload(page, 'Upload', 'orders #1 (50%).csv', 'order,total\n1,20\n')
  await expect(row(page, 'orders #1')).toContainText('17 B')
  await upload(page, 'Upload', 'orders #1 (50%).csv', 'order,total\n1,20\n2,35\n')
  await submit(page, 'Replace')
  await expect(row(page, 'orders #1')).toContainText('22 B')
  await expect(button(page, 'Published')).toBeVisible()
  await inspect(page, 'folder')
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name: /^Download/ }).click()])
  expect(download.suggestedFilename()).toBe('orders #1 (50%).csv')
  await page.getByRole('button', { name: /^Delete orders/ }).click()
  await submit(page, 'Delete')
  await expect(page.getByText('This folder is empty')).toBeVisible()

  await owner.call(`PUT ${env}/connections/bucket`, {
    kind: 's3',
    endpoint: 'https://s3.example.com',
    bucket: 'records',
    credential: 'bucket-keys',
  })
  await link(page.getByRole('main'), 'Files').click()
  await button(page, 'New mount').click()
  await fill(page.getByRole('dialog'), { Name: 'archive', Connection: 'bucket', 'Folder in the bucket': 'invoices' })
  await page.getByLabel('Read-only').check()
  await submit(page, 'Save')
  await expect(row(page, 'archive')).toContainText('Draftbucket/invoicesRead-only')
  await inspect(page, 'files')
  await page.getByRole('link', { name: /^archive/ }).click()
  await expect(page.getByRole('alert')).toContainText('bucket-keys')
})
