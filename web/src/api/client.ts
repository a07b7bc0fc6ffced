import createClient from 'openapi-fetch'
import { publicRoot, shownOrganization } from './organization'
import { askToOverrule, breaksProduction, overruling, unconfirmed } from './overrule'
import type { components, paths } from './schema'

export type Schemas = components['schemas']

export { apiRoot, publicRoot } from './organization'

/** What every route of an environment starts with. */
export const envRoute = '/agents/{slug}/environments/{name}'

/** A refusal by the server, or with status 0 a server that was not reached. */
export class Problem extends Error {
  readonly status: number
  readonly code: string
  readonly errors: Schemas['Diagnostic'][]
  readonly candidate: string | undefined
  readonly gate: string | undefined

  constructor({ status, code, detail, errors, candidate, gate }: Omit<Schemas['Problem'], 'title'>) {
    super(detail)
    this.status = status
    this.code = code
    this.errors = errors ?? []
    this.candidate = candidate
    this.gate = gate
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof Problem && error.status === status
export const hasCode = (error: unknown, code: string) => error instanceof Problem && error.code === code

/** The user is no longer in the organization that the window shows. */
export const isOutsider = (error: unknown) => hasCode(error, 'organization.not_member')

/** Like fetch, but it names the window's organization, and anything other than success throws a Problem. */
export async function request(input: Request | string, init?: RequestInit): Promise<Response> {
  const [named, organization] = [new Request(input, init), shownOrganization()]
  if (organization) named.headers.set('Archmax-Organization', organization)
  const response = await fetch(named).catch((error: unknown) => {
    if (!(error instanceof TypeError)) throw error
    throw new Problem({
      status: 0,
      code: 'network.failed',
      detail: 'The server could not be reached. Check your connection, and try again.',
    })
  })
  if (response.ok) return response
  if (response.headers.get('Content-Type') === 'application/problem+json') throw new Problem((await response.json()) as Schemas['Problem'])
  throw new Problem({
    status: response.status,
    code: 'proxy.failed',
    detail: `The server answered with status ${response.status}. Try again.`,
  })
}

/** Like request, but if the server holds the change back to protect production, the user may have it sent again. */
async function requestOrAsk(input: Request): Promise<Response> {
  const copy = input.clone()
  try {
    return await request(input)
  } catch (error) {
    if (!(error instanceof Problem) || ![unconfirmed, breaksProduction].includes(error.code)) throw error
    if (await askToOverrule(error)) return requestOrAsk(await overruling(copy, error.code))
    throw error.code === unconfirmed ? new Problem({ status: error.status, code: error.code, detail: 'Nothing was changed.' }) : error
  }
}

/** The typed API. A call that is refused throws a Problem. */
export const api = createClient<paths>({ baseUrl: publicRoot, fetch: requestOrAsk })

/** The body of a call's answer. */
export const body = async <T>(call: Promise<{ data?: T }>) => (await call).data as T

/** Encodes each segment of a file's path for a URL. */
export const encodePath = (path: string) => path.split('/').map(encodeURIComponent).join('/')

/** The headers that save over what was read, or without a hash over nothing. Otherwise the answer is 412. */
export const unchanged = (hash: string | undefined): Record<string, string> =>
  hash ? { 'If-Match': `"${hash}"` } : { 'If-None-Match': '*' }

export const hashOf = (response: Response) => response.headers.get('ETag')?.replace(/^W\/|"/g, '') ?? ''
