import type { Client } from 'openapi-fetch'
import type { components, paths } from './schema.js'

/** The bodies of the API's requests and answers, by name. */
export type Schemas = components['schemas']

export type Api = Client<paths>

/** Gives an answer's body. openapi-fetch types it as optional, but here a refusal is thrown instead. */
export async function bodyOf<Body>(answer: Promise<{ data?: Body }>): Promise<Body> {
  const { data } = await answer
  if (data === undefined) throw new Error('The answer has no body.')
  return data
}
