import { createDesk } from './desk'
import { button, expect, inspect, link, test } from './harness'

// Each page, something that shows it has loaded, and every control that it may offer a viewer.
const pages: [string, string, RegExp?][] = [
  ['/', 'Help Desk', /^Search agents$/],
  ['/settings/members', 'owner@example.com'],
  ['/settings/groups', 'Built-in'],
  ['/settings/groups/help-desk', 'Administrator'],
  ['/settings/projects', '$0.00'],
  ['/settings/keys', 'No API keys', /^New key$/],
  ['/settings/organization', 'Slug', /^Leave$/],
  ['agent', 'A pending prompt.'],
  ['skills', 'payables'],
  ['skills/payables', 'Paying suppliers', /^(Source|Preview)$/],
  ['files', 'ledger'],
  ['files/storage/ledger', 'orders.csv', /^(View )?orders\.csv$/],
  ['triggers', 'shown to those who may run sessions', /^(Copy the MCP endpoint|Deliveries to ticket)$/],
  ['overview', 'No production sessions', /^(Production|Testing|\d+ days)$/],
  ['environment/connections', 'Model provider'],
  ['environment/versioning', 'Current', /^Show what version/],
  ['environment/spending', 'tickets', /^\d+ days$/],
  ['environment/retention', 'By default every session is kept'],
  ['kit', 'Locked by the kit Tools'],
  ['/kits', 'for the organization'],
  ['settings', 'staging', /^Copy the git URL$/],
]

test('a viewer is offered nothing that they may not do', async ({ owner, model, join }) => {
  const { slug } = await createDesk(owner, model.url)
  await owner.call(`POST /agents/${slug}/environments`, { name: 'staging', parent: 'main' })
  await owner.save(`/agents/${slug}/environments/staging`, { 'AGENTS.md': 'A pending prompt.\n' })
  await owner.call('POST /kits', { name: 'Tools', sandbox: {} })
  await owner.call(`PUT /agents/${slug}/environments/staging/kit`, { kit: 'tools', variables: { REGION: 'eu' } })
  const { page } = await join('viewer@example.com', 'viewer')
  const main = page.getByRole('main')
  for (const [at, loaded, allowed] of pages) {
    await page.goto(at.startsWith('/') ? at : `/agents/${slug}/staging/${at}`)
    await expect(main).toContainText(loaded)
    await expect(main.locator('[aria-busy=true]')).toHaveCount(0)
    const controls = main.locator(':is(button, input, select, textarea):enabled:not([readonly]), [role=textbox]:not([aria-readonly])')
    const names = await controls.evaluateAll((all) =>
      all.map((control) => control.ariaLabel ?? (control.closest('label') ?? control).textContent),
    )
    expect
      .soft(
        names.filter((name) => !allowed?.test(name)),
        at,
      )
      .toEqual([])
  }
  await expect(link(page, '1 pending change')).toBeVisible()
  await expect(button(page, 'Publish')).toHaveCount(0)
  await expect(link(page, 'Chat')).toHaveCount(0)
  await button(page, 'Environment: staging').click()
  await expect(page.getByRole('menu').getByRole('menuitemradio')).toHaveCount(2)
  await expect(page.getByRole('menuitem')).toHaveCount(0)
  await page.goto(`/agents/${slug}/staging/agent`)
  await inspect(page, 'agent-viewer')
  await page.goto('/settings')
  await expect(link(page, 'Members')).toBeVisible()
  await expect(link(page, 'Audit log')).toHaveCount(0)
})
