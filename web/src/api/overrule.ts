import { createStore } from '../ui/store'
import type { Problem } from './client'

/** The refusal that the user is being asked about. `Overruling` shows it. */
export const refusalAsked = createStore<{ refusal: Problem; answer: (yes: boolean) => void } | null>(null)

/** The server refuses these to protect production, and goes ahead if the user insists. */
export const unconfirmed = 'change.unconfirmed'
export const breaksProduction = 'release.breaks'

export const askToOverrule = (refusal: Problem) => new Promise<boolean>((answer) => refusalAsked.set({ refusal, answer }))

/** The same request, with what overrules a refusal of that code. */
export async function overruling(refused: Request, code: string) {
  const [url, text] = [new URL(refused.url), await refused.text()]
  const headers = new Headers(refused.headers)
  if (code === unconfirmed) {
    url.searchParams.set('confirm', 'true')
    return new Request(url, { method: refused.method, headers, body: text || undefined })
  }
  headers.set('Content-Type', 'application/json')
  const body = JSON.stringify({ ...(JSON.parse(text || '{}') as object), force: true })
  return new Request(url, { method: refused.method, headers, body })
}
