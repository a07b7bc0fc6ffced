import { expect, type Locator, type Page } from '@playwright/test'

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true })

export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true })

export const row = (within: Page | Locator, hasText: string | RegExp) => within.getByRole('row').filter({ hasText })

/** Replaces all of a code editor's text. Playwright's fill selects behind the editor's back, and a redraw can undo that. */
export async function retype(editor: Locator, text: string) {
  await editor.press('Control+a')
  await (text ? editor.page().keyboard.insertText(text) : editor.press('Delete'))
}

/** Fills fields by their labels. */
export async function fill(within: Page | Locator, fields: Record<string, string>) {
  for (const [label, value] of Object.entries(fields)) {
    const field = within.getByLabel(label, { exact: true }).and(within.locator('input, textarea, select, [role=textbox]'))
    const tag = await field.evaluate(({ tagName }) => tagName)
    await (tag === 'SELECT' ? field.selectOption(value) : tag === 'DIV' ? retype(field, value) : field.fill(value))
  }
}

/** Fills the open dialog, presses its button, and waits until it has closed. */
export async function submit(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog')
  await fill(dialog, fields)
  await button(dialog, name).click()
  await expect(dialog).toHaveCount(0)
}

/** Like submit, for a change that the app then asks about because it reaches production. */
export async function submitToProduction(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog')
  await fill(dialog, fields)
  await button(dialog, name).click()
  await submit(page, 'Change production')
}

export async function upload(page: Page, opener: string, name: string, content: string | Buffer, mimeType = 'text/plain') {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, opener).click()])
  await chooser.setFiles({ name, mimeType, buffer: Buffer.from(content) })
}
