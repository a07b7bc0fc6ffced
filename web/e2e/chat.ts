import { button, fill, type Page } from './harness'

export async function say(page: Page, text: string) {
  await fill(page, { Message: text })
  await button(page, 'Send').click()
}

/** Lets a scripted model wait for the test. */
export function gate() {
  let open: (value?: unknown) => void = () => undefined
  const opened = new Promise((resolve) => (open = resolve))
  return { open, opened }
}
