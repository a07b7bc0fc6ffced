import createClient from 'openapi-fetch'
import { Environment } from './environment.js'
import type { paths } from './schema.js'
import { createTransport, type Token } from './transport.js'
import { type Api, bodyOf, type Schemas } from './types.js'

export interface ClientOptions {
  /** The server's address, such as `https://agents.example.com`. */
  server: string
  /** An API key or a tenant token. Never give a browser an API key. */
  token: Token
  /** How often a request that is safe to repeat is sent again. The default is 4, and 0 sends it once. */
  retries?: number
}

export class Client {
  /** Calls any route, typed by its path. A refusal is thrown as an `ArchmaxError`. */
  readonly api: Api
  readonly #retries: number

  constructor({ server, token, retries = 4 }: ClientOptions) {
    this.#retries = retries
    this.api = createClient<paths>({ baseUrl: `${server.replace(/\/+$/, '')}/api/v1`, fetch: createTransport(token, retries) })
    this.api.use({
      onRequest({ params }) {
        for (const [name, value] of Object.entries(params.path ?? {})) {
          // In a URL, these would lead to another route.
          if (value === '' || value === '.' || value === '..') throw new RangeError(`The ${name} cannot be "${value}".`)
        }
      },
    })
  }

  /** Gives the sessions of an agent's environment. It sends no request. */
  environment(agent: string, name = 'main'): Environment {
    return new Environment(this.api, { slug: agent, name }, this.#retries)
  }

  /** Trades the API key for a token that reaches only one end user's sessions. */
  grantTenant(body: Schemas['NewTenantSession']): Promise<Schemas['TenantSession']> {
    return bodyOf(this.api.POST('/tenant-sessions', { body }))
  }
}
