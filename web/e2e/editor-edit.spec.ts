import { centreOf, drag, openWork, problemsIn, save, small, spec, stateIn, typeAfter, yamlIn } from './editor'
import { button, expect, fill, inspect, test } from './harness'

test('form edits keep the comments, the line ends and the byte order mark', async ({ page, owner }) => {
  const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`
  const { saved } = await openWork(page, owner, windows(small))
  await stateIn(page, 'done').press('Enter')
  await expect(page.getByLabel('Name', { exact: true })).toBeFocused()
  await page.keyboard.type('Fare well')
  await page.keyboard.press('Enter')
  await page.getByLabel('Instructions').fill('Say goodbye.\nThen <b>wave</b>.')
  await page.getByRole('combobox', { name: 'Tools', exact: true }).fill('write_file')
  await page.keyboard.press('Enter')

  await page.getByRole('button', { name: 'Add state' }).click()
  await page.getByRole('menuitem', { name: 'Human' }).click()
  await expect(stateIn(page, 'new-state')).toHaveAccessibleName(/has errors/)
  await page.getByLabel('Instructions').fill('May they come in?')
  await page.getByRole('button', { name: 'Add transition' }).click()
  await page.getByLabel('To', { exact: true }).selectOption('fare-well')
  await page.getByLabel('Label').fill('Yes, at once')
  await expect(stateIn(page, 'new-state')).toHaveAccessibleName('new-state: Human, leads to fare-well')
  await expect(page.getByRole('region', { name: 'Graph' }).getByText('Yes, at once')).toBeVisible()
  await drag(page, await centreOf(stateIn(page, 'greet').locator('.source')), await centreOf(stateIn(page, 'new-state')))
  await page.getByLabel('When').last().fill('They are a stranger.')
  await expect(problemsIn(page)).toContainText('No problems')
  await save(page)

  const wanted = small
    .replace('to: done', 'to: fare-well')
    .replace('way out\n', 'way out\n      - { to: new-state, description: They are a stranger. }\n')
    .replace(
      '  done:\n    instructions: Say goodbye.\n',
      `  fare-well:
    instructions: |
      Say goodbye.
      Then <b>wave</b>.
    tools:
      allow: [write_file]

  new-state:
    type: human
    instructions: May they come in?
    transitions:
      - { to: fare-well, description: 'Yes, at once' }
`,
    )
  expect(await saved()).toBe(windows(wanted))

  await stateIn(page, 'new-state').click()
  await page.getByRole('button', { name: 'Delete state' }).click()
  await expect(stateIn(page, 'greet')).toHaveAccessibleName('greet: Agent, leads to fare-well')
  await page.getByRole('button', { name: 'Undo' }).click()
  await expect(stateIn(page, 'new-state')).toBeVisible()
  await expect(page.getByRole('button', { name: 'Saved' })).toBeVisible()
})

test('a dragged state keeps its place', async ({ page, owner }) => {
  const { saved } = await openWork(page, owner)
  const apart = async () => Math.round((await centreOf(stateIn(page, 'done'))).x - (await centreOf(stateIn(page, 'greet'))).x)
  const from = await centreOf(stateIn(page, 'done'))
  await drag(page, from, { x: from.x + 120, y: from.y + 40 })
  const dragged = await apart()
  expect(dragged).toBeGreaterThan(90)
  await page.keyboard.press('Control+s')
  await expect.poll(saved).toMatch(/goodbye\.\n\nmetadata:\n {2}positions:\n {4}done: \[\d+, \d+\]\n$/)
  await page.reload()
  await expect.poll(apart).toBe(dragged)
  await page.getByRole('button', { name: 'Lay out again' }).click()
  await expect.poll(apart).toBe(0)
  await save(page)
  expect(await saved()).toBe(small)
})

test('the YAML is checked and completed as it is typed', async ({ page, owner }) => {
  await openWork(page, owner)
  await typeAfter(page, 'Say hello.', '\non_e')
  await expect(page.getByRole('option', { name: 'on_error', selected: true })).toBeVisible()
  await inspect(page, 'editor-completion')
  await page.getByRole('option', { name: 'on_error' }).click()
  await page.keyboard.type('d')
  await expect(page.getByRole('option')).toHaveText(['done'])
  await page.keyboard.type('x')
  await expect(problemsIn(page)).toContainText('workflow.yaml:9')
  await expect(page.locator('.cm-lintRange-error')).toHaveText('dx')
  await inspect(page, 'editor-error')
  await page.keyboard.type(': [')
  await expect(page.getByText('Out of date until the YAML parses')).toBeVisible()
  await expect(stateIn(page, 'greet')).toBeVisible()

  await page.getByRole('button', { name: 'New file' }).click()
  await page.getByLabel('Name').fill('No strangers')
  await inspect(page, 'editor-new-file')
  await page.keyboard.press('Enter')
  await typeAfter(page, 'export default', ' const = 1')
  await expect(problemsIn(page)).toContainText('hooks/no-strangers.js:2')
})

test('two editors get a conflict, and a failed save loses nothing', async ({ page, owner, join, faults }) => {
  const { href, saved } = await openWork(page, owner)
  const { page: theirs } = await join('colleague@example.com', 'maintainer')
  await theirs.goto(`${href}/workflows/work`)
  // The first editor does not hear of the other's save before its own.
  await page.route(/\/files\?/, (route) => route.abort())
  faults.allow(/ERR_FAILED/)
  await typeAfter(page, 'Say hello.', ' Warmly.')
  await typeAfter(theirs, 'Say hello.', ' Coldly.')
  await typeAfter(theirs, 'Say goodbye.', ' Twice.')
  await save(theirs)

  await page.keyboard.press('Control+s')
  await expect(page.getByRole('alert')).toContainText('Conflict in workflow.yaml')
  expect(await saved()).toContain('Coldly')
  await page.unrouteAll()
  await page.getByRole('button', { name: 'Compare' }).click()
  await expect(page.getByRole('cell')).toHaveText([/Coldly/, /Warmly/])
  await inspect(page, 'editor-conflict')
  await page.getByRole('button', { name: 'Keep mine' }).click()

  await page.route('**/files', (route) => route.abort())
  await page.keyboard.press('Control+s')
  await expect(page.getByRole('alert')).toContainText('Your edits are still here')
  await page.unrouteAll()
  await save(page)
  expect(await saved()).toBe(small.replace('hello.', 'hello. Warmly.').replace('goodbye.', 'goodbye. Twice.'))
  await expect(yamlIn(theirs)).toContainText('Warmly')
})

test('a viewer can look, and is offered nothing else', async ({ page: own, owner, join }) => {
  const { href, env } = await openWork(own, owner)
  await owner.save(env, { [spec]: small.replace('Greetings', '<img src=x onerror=alert(1)>') })
  const { page } = await join('viewer@example.com', 'viewer')
  const changes = page.getByRole('main').getByRole('button', { name: /new|add|delete|remove|save|design|test|run|undo|actions/i })
  await page.goto(`${href}/workflows`)
  await expect(page.getByRole('link', { name: /<img/ })).toBeVisible()
  await expect(changes).toHaveCount(0)
  await page.getByRole('link', { name: /<img/ }).click()
  await expect(page.getByRole('heading', { name: '<img src=x onerror=alert(1)>' })).toBeVisible()
  await typeAfter(page, 'Say hello.', 'xyz')
  await expect(yamlIn(page)).not.toContainText('xyz')
  await expect(changes).toHaveCount(0)
  await stateIn(page, 'greet').click()
  await expect(page.getByLabel('Instructions')).toBeDisabled()
  await expect(changes).toHaveCount(0)
  await inspect(page, 'editor-viewer')
  await page.getByRole('tab', { name: 'Cases' }).click()
  await expect(changes).toHaveCount(0)
})

test('a graph of 100 states can be panned, dragged and edited', async ({ page, owner }) => {
  const state = (n: number) => `  step-${n}:
    ${n === 0 ? 'triggers: { manual: }' : `title: Step ${n}`}
    instructions: Do step ${n}.
    transitions: [${[n + 1, n % 3 === 0 ? n + 4 : 100, n % 7 === 6 ? n - 5 : 100]
      .filter((to) => to < 100)
      .map((to) => `{ to: step-${to}, description: Case ${to} holds. }`)
      .join(', ')}]\n`
  await openWork(page, owner, `instructions: Work.\nstates:\n${Array.from({ length: 100 }, (_, n) => state(n)).join('')}`)
  await expect(stateIn(page, 'step-\\d+')).toHaveCount(100)
  await expect(stateIn(page, 'step-0')).toBeInViewport()
  const measure = async (what: string, act: () => Promise<void>) => {
    const frames = await page.evaluateHandle(() => {
      const times: number[] = []
      const tick = (time: number) => times.push(time) && requestAnimationFrame(tick)
      requestAnimationFrame(tick)
      return times
    })
    await act()
    const times = await frames.jsonValue()
    const gaps = times
      .slice(1)
      .map((time, i) => Math.round(time - (times[i] ?? 0)))
      .sort((a, b) => a - b)
    console.log(
      `${what}, ms between frames: median ${gaps[gaps.length >> 1] ?? 0}, 95th percentile ${gaps[Math.floor(gaps.length * 0.95)] ?? 0}`,
    )
  }
  const from = await centreOf(stateIn(page, 'step-0'))
  await measure('Dragging', () => drag(page, from, { x: from.x + 90, y: from.y + 20 }, 60))
  await expect(page.getByRole('button', { name: 'Lay out again' })).toBeVisible()
  await measure('Panning', () => drag(page, { x: from.x - 200, y: from.y + 10 }, { x: from.x - 150, y: from.y + 300 }, 60))
  await stateIn(page, 'step-0').click()
  await measure('Typing', () => page.getByLabel('Title').pressSequentially('The first of a hundred', { delay: 80 }))
  await expect(stateIn(page, 'step-0')).toContainText('The first of a hundred')
  await inspect(page, 'editor-large')
})

test('the steps of the manual add an approval to the help desk', async ({ page, owner }) => {
  const { href } = await owner.createAgent('Shop', { template: 'helpdesk' })
  await page.goto(`${href}/workflows/help`)
  await stateIn(page, 'answer').click()
  await button(page, 'Add the next state').click()
  await page.getByRole('menuitem', { name: 'Human' }).click()
  await expect(page.getByLabel('Name', { exact: true })).toBeFocused()
  await page.keyboard.type('discount')
  await page.keyboard.press('Enter')
  await page.getByLabel('Instructions').fill('Give a discount?')
  const choices = [
    { To: 'tell', 'Kind of choice': 'approve', Label: 'Give it' },
    { To: 'answer', 'Kind of choice': 'reject', Label: 'Refuse it' },
  ]
  for (const [i, choice] of choices.entries()) {
    await button(page, 'Add transition').click()
    const transition = page.getByRole('group', { name: `Transition ${i + 1}` })
    await expect(transition.getByLabel('Label')).toHaveAttribute('aria-invalid', 'true')
    await fill(transition, choice)
    await expect(transition.getByLabel('Label')).not.toHaveAttribute('aria-invalid')
  }
  await expect(stateIn(page, 'discount')).toHaveAccessibleName('discount: Human, leads to tell, answer')
  await stateIn(page, 'answer').click()
  await fill(page.getByRole('group', { name: 'Transition 2' }), { When: 'The customer asks for a discount.' })
  await expect(page.getByRole('region', { name: 'Graph' }).getByText('The customer asks for a discount.')).toBeVisible()
  await save(page)
  await expect(problemsIn(page)).toContainText('No problems')
  await inspect(page, 'editor-approval')
})
