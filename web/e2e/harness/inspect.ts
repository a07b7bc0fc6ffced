import { join } from 'node:path'
import { expect, type Page } from '@playwright/test'
import axe from 'axe-core'

const phone = { width: 390, height: 844 }

/** Fails on a serious or critical fault that axe finds. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ['violations'], preload: false }),
  )
  const faults = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
  expect
    .soft(faults.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary ?? ''}`)))
    .toEqual([])
}

/** Waits until nothing loads, and runs axe in both themes. With ARCHMAX_SCREENSHOTS it also saves four pictures in that folder. */
export async function inspect(page: Page, name: string) {
  const [folder, laptop] = [process.env.ARCHMAX_SCREENSHOTS, page.viewportSize() ?? phone]
  await expect(page.locator('[role=status][aria-busy=true], main[aria-busy=true]')).toHaveCount(0)
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme })
    await expectAccessible(page)
    if (!folder) continue
    // Playwright hides the caret with a style element, which the page's policy refuses.
    const save = (suffix: string) => page.screenshot({ path: join(folder, `${name}-${colorScheme}${suffix}.png`), caret: 'initial' })
    await save('')
    await page.setViewportSize(phone)
    await save('-phone')
    await page.setViewportSize(laptop)
  }
}
