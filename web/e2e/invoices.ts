import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { button, fill, submit, type Page } from './harness'

export const exampleFile = (path: string) => readFile(resolve(import.meta.dirname, '../../examples/invoices', path), 'utf8')

/** Starts a testing session of the invoices example from the Sessions page, and gives its id. */
export async function payInvoice(page: Page, href: string, name: '2207.txt' | '0584.txt') {
  await page.goto(`${href}/sessions`)
  await button(page, 'New session').click()
  const dialog = page.getByRole('dialog')
  await fill(dialog, { Workflow: 'invoices' })
  await dialog
    .getByLabel('invoice', { exact: true })
    .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(await exampleFile(`inbox/${name}`)) })
  await submit(page, 'Start', { Message: 'Please pay this invoice.' })
  return page.url().split('/').pop() ?? ''
}

export const transcript = (page: Page) => page.getByRole('log', { name: 'Transcript' })

export const tab = (page: Page, name: string) => page.getByRole('tab', { name })
