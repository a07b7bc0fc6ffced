import { ArchmaxError } from './errors.js'

const passingStatuses = [429, 502, 503, 504]
const longestWaitSeconds = 60

/** Tells whether another try could succeed. fetch reports every failure of the network as a TypeError. */
export function mayPass(error: unknown): boolean {
  if (!(error instanceof ArchmaxError)) return error instanceof TypeError
  return passingStatuses.includes(error.status) && (error.retryAfter ?? 0) <= longestWaitSeconds
}

/** Waits longer after each failure in a row, and at least as long as the error asks. */
export function backOff(failures: number, error: unknown, signal?: AbortSignal): Promise<void> {
  // The random part keeps clients that failed together from coming back together.
  const own = Math.min(0.5 * 2 ** failures, 8) * (0.5 + Math.random() / 2)
  const asked = error instanceof ArchmaxError ? (error.retryAfter ?? 0) : 0
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const abort = () => {
      clearTimeout(timer)
      reject(signal?.reason as Error)
    }
    const finish = () => {
      signal?.removeEventListener('abort', abort)
      resolve()
    }
    const timer = setTimeout(finish, Math.max(own, asked) * 1000)
    signal?.addEventListener('abort', abort, { once: true })
  })
}
