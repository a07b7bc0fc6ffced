import { errorOf } from './errors.js'
import { backOff, mayPass } from './retries.js'

/** A function is called before each request, so it can renew a token that has run out. */
export type Token = string | (() => string | Promise<string>)

/** Makes a fetch that sends the token, throws refusals, and repeats what is safe to repeat. */
export function createTransport(token: Token, retries: number) {
  return async (request: Request): Promise<Response> => {
    const repeatable = request.method === 'GET' || request.headers.has('Idempotency-Key')
    for (let failures = 0; ; failures++) {
      request.headers.set('Authorization', await authorization(token))
      const last = !repeatable || failures >= retries
      try {
        return await sendOnce(last ? request : request.clone(), request.signal)
      } catch (error) {
        if (last || !mayPass(error)) throw error
        await backOff(failures, error, request.signal)
      }
    }
  }
}

async function authorization(token: Token) {
  const text = (typeof token === 'string' ? token : await token()).trim()
  // The error of Headers would quote the token.
  if (!/^[!-~]+$/.test(text)) throw new Error('The token is empty, or has a character that no token has.')
  return `Bearer ${text}`
}

async function sendOnce(request: Request, signal: AbortSignal) {
  const response = await fetch(request, { signal })
  if (!response.ok) throw await errorOf(response)
  if (!response.headers.get('Content-Type')?.startsWith('application/json')) return response
  // An answer that breaks off must fail here, where the request can still be repeated.
  return new Response(await response.arrayBuffer(), response)
}
