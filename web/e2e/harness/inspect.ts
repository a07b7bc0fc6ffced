import { join } from 'node:path'
import { expect, type Page } from '@playwright/test'
import axe from 'axe-core'

// Chromium has this, and TypeScript's types do not.
declare const scheduler: { postTask: (task: () => void, options: { priority: 'background' }) => Promise<void> }

const phone = { width: 390, height: 844 }

/** Fails on a serious or critical fault that axe finds. */
async function expectAccessible(page: Page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ['violations'], preload: false }),
  )
  const faults = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
  expect
    .soft(faults.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary ?? ''}`)))
    .toEqual([])
}

/** React draws a new route in the background. Right after a click the old page is still there, and does not yet say that it loads. */
async function comeToRest(page: Page) {
  // This task runs after all of React's. An idle callback would too, but Chromium can hold that back for a minute.
  await page.evaluate(() => scheduler.postTask(() => undefined, { priority: 'background' }))
  await expect(page.locator('[role=status][aria-busy=true], main[aria-busy=true]')).toHaveCount(0)
}

/** Waits until nothing loads, and runs axe in both themes. With ARCHMAX_SCREENSHOTS it also saves four pictures in that folder. */
export async function inspect(page: Page, name: string) {
  const [folder, laptop] = [process.env.ARCHMAX_SCREENSHOTS, page.viewportSize() ?? phone]
  await comeToRest(page)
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
