import { expect, type Member, type Page } from './harness'

export const spec = 'workflows/work/workflow.yaml'

export const small = `# Kept by the front desk
title: Greetings
instructions: You greet visitors.

states:
  greet: # everyone starts here
    triggers: { manual: , chat: }
    instructions: Say hello.
    transitions:
      - { to: done, description: They are greeted. } # the only way out

  # Nothing happens after this
  done:
    instructions: Say goodbye.
`

export const stateIn = (page: Page, slug: string) => page.getByRole('region', { name: 'Graph' }).getByLabel(new RegExp(`^${slug}:`))
export const yamlIn = (page: Page) => page.getByRole('textbox', { name: 'workflow.yaml' })
export const problemsIn = (page: Page) => page.getByRole('region', { name: 'Problems' })

/** Gives an agent whose only workflow is work, with the editor open on it. */
export async function openWork(page: Page, owner: Member, text = small, model?: string) {
  const agent = await owner.createAgent('Front desk', { template: 'blank' })
  await owner.save(agent.env, { [spec]: text })
  if (model) await owner.connectModel(agent.env, model)
  await owner.publish(agent.env)
  await page.goto(`${agent.href}/workflows/work`)
  await expect(problemsIn(page)).toContainText('No problems')
  return { ...agent, saved: () => owner.call<string>(`GET ${agent.env}/files/${spec}`) }
}

/** Types at the end of the line that holds a text. */
export async function typeAfter(page: Page, text: string, typed: string) {
  await page.locator('.cm-line:visible', { hasText: text }).click()
  await page.keyboard.press('End')
  await page.keyboard.type(typed)
}

export async function save(page: Page) {
  await page.getByRole('button', { name: 'Save', exact: true }).click()
  await expect(page.getByRole('button', { name: 'Saved' })).toBeVisible()
}

export async function centreOf(element: ReturnType<Page['locator']>) {
  const { x = 0, y = 0, width = 0, height = 0 } = (await element.boundingBox()) ?? {}
  return { x: x + width / 2, y: y + height / 2 }
}

export async function drag(page: Page, from: { x: number; y: number }, to: { x: number; y: number }, steps = 8) {
  await page.mouse.move(from.x, from.y)
  await page.mouse.down()
  await page.mouse.move(to.x, to.y, { steps })
  await page.mouse.up()
}
