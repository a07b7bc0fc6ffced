import { useSearchParams } from 'react-router'
import type { Schemas } from '../api'

/** What each filter is called. The page's address has the same parameters as the API's list. */
export const filterLabels = {
  q: 'Search',
  workflow: 'Workflow',
  mode: 'Mode',
  status: 'Status',
  outcome: 'Outcome',
  flagged: 'With an unknown effect',
  from: 'From (UTC)',
  to: 'To (UTC)',
  commit: 'Version',
  trigger: 'Trigger',
  tenant: 'Tenant',
  code: 'Failure code',
}

export type FilterName = keyof typeof filterLabels
type Values = Partial<Record<FilterName, string>>

const names = Object.keys(filterLabels) as FilterName[]

function withValues(search: string, values: Values) {
  const changed = new URLSearchParams(search)
  for (const name of names.filter((name) => name in values)) {
    const value = values[name]
    if (value) changed.set(name, value)
    else changed.delete(name)
  }
  return changed
}

/** The address of the list of sessions with some filters. */
export const sessionsWith = (href: string, values: Values) => `${href}/sessions?${withValues('', values).toString()}`

export type Filter = ReturnType<typeof useFilter>

/** The filters of the list of sessions, which are kept in the page's address. */
export function useFilter() {
  const [search, setSearch] = useSearchParams()
  const valueOf = (name: FilterName) => search.get(name) ?? ''
  const active = names.filter((name) => (name === 'flagged' ? valueOf(name) === 'true' : valueOf(name).trim()))
  const query: Schemas['Query'] = Object.fromEntries(active.map((name) => [name, name === 'flagged' || valueOf(name).trim()]))
  return {
    valueOf,
    /** The names of those that are set. */
    active,
    query,
    // The address may have a change that has not been rendered yet.
    set: (values: Values) => setSearch(withValues(location.search, values), { replace: true }),
    clear: () => setSearch({}),
  }
}
