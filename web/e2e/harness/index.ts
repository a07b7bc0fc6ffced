import { test as base, expect, type BrowserContext, type Page } from '@playwright/test'
import { Member, password, type Schemas } from './member'
import { startModel } from './model'
import { startServer, type Server } from './server'

export { expect, type Page } from '@playwright/test'
export * from './controls'
export * from './inspect'
export * from './member'
export * from './model'

interface Fixtures {
  /** More options for archmax serve. */
  serveOptions: string[]
  server: Server
  model: Awaited<ReturnType<typeof startModel>>
  /** Sets the server up, and signs `page` in as its owner. */
  owner: Member
  /** Invites someone into groups, and gives their own signed-in browser. */
  join: (email: string, ...groups: string[]) => Promise<{ page: Page; member: Member }>
  /** A test fails on any console error, policy violation, 403 or 5xx that it has not allowed. */
  faults: { watch: (context: BrowserContext) => void; allow: (pattern: RegExp) => void }
}

// The browser logs these, but they are the API's way of saying no.
const ordinaryRefusal = /Failed to load resource: .* status of (401|404|409|412|413|422)/

export const test = base.extend<Fixtures>({
  serveOptions: [[], { option: true }],
  server: async ({ serveOptions }, use) => {
    const server = await startServer(serveOptions)
    await use(server)
    await server.stop()
  },
  baseURL: async ({ server }, use) => use(server.url),
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern
  model: async ({}, use) => {
    const model = await startModel()
    await use(model)
    model.stop()
  },
  faults: [
    async ({ context }, use) => {
      const [seen, allowed] = [[] as string[], [ordinaryRefusal]]
      const watch = (watched: BrowserContext) => {
        watched.on('console', (message) => message.type() === 'error' && seen.push(`${message.text()} ${message.location().url}`))
        watched.on('weberror', (thrown) => seen.push(String(thrown.error().stack)))
      }
      watch(context)
      await use({ watch, allow: (pattern) => allowed.push(pattern) })
      expect(seen.filter((fault) => !allowed.some((pattern) => pattern.test(fault)))).toEqual([])
    },
    { auto: true },
  ],
  owner: async ({ context, server }, use) => {
    const owner = new Member(context.request)
    const token = server.setupLink.split('/').pop()
    await owner.call('POST /auth/setup', { token, organization: 'Example Co', name: 'Owner', email: 'owner@example.com', password })
    await use(owner)
  },
  join: async ({ browser, owner, faults }, use) => {
    const contexts: BrowserContext[] = []
    await use(async (email, ...groups) => {
      const context = await browser.newContext()
      contexts.push(context)
      faults.watch(context)
      const member = new Member(context.request)
      const { token } = await owner.call<Schemas['Invitation']>('POST /invitations', { email, groups })
      await member.call('POST /auth/accept', { token, password })
      return { page: await context.newPage(), member }
    })
    await Promise.all(contexts.map((context) => context.close()))
  },
})
