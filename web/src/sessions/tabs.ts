// A browser has only six connections to a host for all its tabs. So only the tab that was used last keeps its streams open.
import { randomId } from './ids'

const [key, thisTab] = ['streaming tab', randomId()]

/** How long any other tab listens before it frees the connection. */
const shortListen = 700

export function claimStreaming() {
  if (document.hasFocus()) localStorage.setItem(key, thisTab)
}

addEventListener('focus', claimStreaming)
addEventListener('pointerdown', claimStreaming)

/** Gives a signal that ends a stream once this tab has to free the connection. It watches for that until `until` aborts. */
export function whileThisTabStreams(until: AbortSignal) {
  const streams = () => localStorage.getItem(key) === thisTab
  if (!streams()) return AbortSignal.timeout(shortListen)
  const lost = new AbortController()
  addEventListener('storage', () => streams() || lost.abort(), { signal: until })
  return lost.signal
}
