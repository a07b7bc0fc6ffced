import { readdirSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { openWork, problemsIn, save, small, spec, stateIn, typeAfter, yamlIn } from './editor'
import { expect, retype, test } from './harness'

const examples = resolve(import.meta.dirname, '../../examples')
const workflows = readdirSync(examples, { recursive: true, encoding: 'utf8' }).filter((path) =>
  /^[^/]+\/workflows\/[^/]+\/workflow\.yaml$/.test(path),
)

/** Enter would indent the next line, or accept a completion. */
function pasteLineEnd(editor: Element) {
  const clipboardData = new DataTransfer()
  clipboardData.setData('text/plain', '\n')
  editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }))
}

for (const path of workflows) {
  test(`${path} can be typed key by key`, async ({ page, owner }) => {
    test.setTimeout(900_000)
    const text = readFileSync(resolve(examples, path), 'utf8')
    const { saved } = await openWork(page, owner)
    await retype(yamlIn(page), '')
    const seen = new Set<string>()
    for (let at = 0; at < text.length; at++) {
      const key = text[at] === ':' && /^ {2,}(?:- )?\w+$/.exec(text.slice(text.lastIndexOf('\n', at) + 1, at))?.[0]
      // The graph follows only when the typing pauses, so it pauses wherever a new kind of key has no value yet.
      const pauses = key && !seen.has(key) && seen.add(key)
      const checked = pauses && page.waitForResponse('**/check')
      await (text[at] === '\n' ? yamlIn(page).evaluate(pasteLineEnd) : page.keyboard.insertText(text.charAt(at)))
      await checked
    }
    await expect(page.getByText('cannot be drawn')).toHaveCount(0)
    await save(page)
    expect(await saved()).toBe(text)
  })
}

test('a half-typed state is drawn, saved and opened again', async ({ page, owner }) => {
  const { env } = await openWork(page, owner)
  for (const typed of ['\ntype:', ' Huma', 'n']) {
    const checked = page.waitForResponse('**/check')
    await (typed.startsWith('\n') ? typeAfter(page, 'Say goodbye.', typed) : page.keyboard.type(typed))
    await checked
    await expect(stateIn(page, 'done')).toBeVisible()
  }
  await owner.save(env, { 'workflows/other/workflow.yaml': small.replace('Say goodbye.', 'Say goodbye.\n    type: robot') })
  await save(page)
  await page.goto(page.url().replace(/work$/, 'other'))
  await expect(stateIn(page, 'done')).toBeVisible()
  await expect(problemsIn(page)).toContainText('robot')
})

test('a graph that fails leaves the text alone', async ({ page, owner, faults }) => {
  faults.allow(/TypeError/)
  const { saved } = await openWork(page, owner)
  await page.route('**/check', async (route) => {
    const response = await route.fetch()
    await route.fulfill({ response, body: (await response.text()).replace('"type":"agent"', '"type":"unheard-of"') })
  })
  await typeAfter(page, 'Say goodbye.', ' Wave.')
  await expect(page.getByText('This workflow cannot be drawn')).toBeVisible()
  await save(page)
  expect(await saved()).toContain('Say goodbye. Wave.')
  await expect(stateIn(page, 'done')).toBeVisible()
})

test('Undo takes back your own edit, and not those of another tab', async ({ page, owner }) => {
  const { env, saved } = await openWork(page, owner)
  await typeAfter(page, 'Say hello.', ' Smile.')
  const theirs = small.replace('title: Greetings', 'title: Welcome').replace('Say goodbye.', 'Say farewell.')
  await owner.save(env, { [spec]: theirs })
  await expect(yamlIn(page)).toContainText('Say farewell.')
  for (let i = 0; i < 3; i++) await page.keyboard.press('Control+z')
  await expect(yamlIn(page)).not.toContainText('Smile')
  await typeAfter(page, 'Say hello.', ' Bow.')
  await save(page)
  expect(await saved()).toBe(theirs.replace('Say hello.', 'Say hello. Bow.'))
})
