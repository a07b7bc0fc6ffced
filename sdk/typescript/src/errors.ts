import type { Schemas } from './types.js'

/** The server, or a proxy in front of it, refused a request. */
export class ArchmaxError extends Error {
  override name = 'ArchmaxError'
  readonly status: number
  /** It is stable between releases, unlike the message. An answer that is not the server's own has `http.error`. */
  readonly code: string

  constructor(
    readonly problem: Schemas['Problem'],
    /** The seconds that the answer asks to wait before another try. */
    readonly retryAfter?: number,
  ) {
    super(problem.detail)
    this.status = problem.status
    this.code = problem.code
  }
}

export async function errorOf(response: Response): Promise<ArchmaxError> {
  const { status, statusText, headers } = response
  const text = await response.text()
  const problem = headers.get('Content-Type')?.startsWith('application/problem+json') ? parseProblem(text) : undefined
  const general = { status, title: statusText, code: 'http.error', detail: `The answer has the status ${status}.` }
  return new ArchmaxError({ ...general, ...problem }, secondsToWait(headers.get('Retry-After')))
}

function parseProblem(text: string) {
  try {
    return JSON.parse(text) as Partial<Schemas['Problem']>
  } catch {
    return undefined
  }
}

// Retry-After is a number of seconds, or from some proxies a date.
function secondsToWait(header: string | null) {
  if (header === null) return undefined
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0)
}
