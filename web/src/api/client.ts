import createClient from 'openapi-fetch'
import type { components, paths } from './schema'

export type Schemas = components['schemas']

export const apiRoot = '/api/v1'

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

/** Like fetch, but anything other than success throws a Problem. */
export async function request(input: Request | string, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init).catch((error: unknown) => {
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

/** The typed API. A call that is refused throws a Problem. */
export const api = createClient<paths>({ baseUrl: apiRoot, fetch: request })

/** The body of a call's answer. */
export const body = async <T>(call: Promise<{ data?: T }>) => (await call).data as T

/** Encodes each segment of a file's path for a URL. */
export const encodePath = (path: string) => path.split('/').map(encodeURIComponent).join('/')

/** The headers that save over what was read, or without a hash over nothing. Otherwise the answer is 412. */
export const unchanged = (hash: string | undefined): Record<string, string> =>
  hash ? { 'If-Match': `"${hash}"` } : { 'If-None-Match': '*' }

export const hashOf = (response: Response) => response.headers.get('ETag')?.replace(/^W\/|"/g, '') ?? ''
