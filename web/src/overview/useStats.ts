import { envRoute, useEnvironment, useGet } from '../api'

/** The sessions that the page sums up. */
export interface Scope {
  mode: string
  from?: string
  workflow?: string
  commit?: string
}

export function useStats(by: 'day' | 'version' | 'workflow' | 'state', scope: Scope) {
  const { path } = useEnvironment()
  return useGet(`${envRoute}/stats`, { path, query: { by, ...scope } }, { keep: true, poll: 15_000 })
}
