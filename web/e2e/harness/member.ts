import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import type { APIRequestContext } from '@playwright/test'
import type { components } from '../../src/api/schema'

export type Schemas = components['schemas']

export const password = 'a long enough password'

/** Calls the API with a browser's cookie, to seed what a journey starts from or to check what it did. */
export class Member {
  constructor(private readonly browser: APIRequestContext) {}

  /** Takes "METHOD /path". A string or a Buffer is sent as it is, and anything else as JSON. */
  async call<T = unknown>(call: string, data?: unknown): Promise<T> {
    const [method, path = ''] = call.split(/ (.*)/)
    const response = await this.browser.fetch(`/api/v1${path}`, { method, data: typeof data === 'string' ? Buffer.from(data) : data })
    const text = await response.text()
    if (!response.ok()) throw new Error(`${call}: ${response.status()} ${text}`)
    return (response.headers()['content-type'] === 'application/json' ? JSON.parse(text) : text) as T
  }

  /** Gives the API's path of its environment main, and that of its pages. */
  async createAgent(name: string, more: Omit<Schemas['NewAgent'], 'name'> = {}) {
    const { slug } = await this.call<Schemas['Agent']>('POST /agents', { name, ...more })
    return { slug, env: `/agents/${slug}/environments/main`, href: `/agents/${slug}/main` }
  }

  async save(env: string, files: Record<string, string>) {
    await this.call(`POST ${env}/files`, { files: Object.entries(files).map(([path, content]) => ({ path, content })) })
  }

  async publish(env: string, description = '') {
    return this.call<Schemas['Release']>(`POST ${env}/publish`, { description })
  }

  /** Puts the draft on a scripted model: the URL of the `model` fixture, or `script:<file>`. */
  async connectModel(env: string, baseUrl: string) {
    const rates = baseUrl.startsWith('script:') ? undefined : { scripted: { input: 2.5, output: 10 } }
    await this.call(`PUT ${env}/connections/scripted`, { kind: 'llm', baseUrl, rates })
    await this.call(`PATCH ${env}/profile`, { model: { connection: 'scripted', model: 'scripted' } })
  }

  /** Creates an agent from an example, and publishes it on the example's scripted replies. */
  async createExample(name: string, template: 'starter' | 'invoices' | 'alerts') {
    const agent = await this.createAgent(name, { template })
    await this.save(agent.env, {
      'replies.yaml': await readFile(resolve(import.meta.dirname, '../../../examples', template, 'replies.yaml'), 'utf8'),
    })
    await this.connectModel(agent.env, 'script:replies.yaml')
    await this.publish(agent.env, 'Connect the scripted model')
    return agent
  }
}
