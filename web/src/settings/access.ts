import { useAccount, useAll, type Schemas } from '../api'

export const roles = ['viewer', 'operator', 'maintainer', 'administrator'] as const

export const builtIn: Partial<Record<string, string>> = {
  owner: 'Administers every agent, and manages members, groups, projects and owners.',
  administrator: 'Administers every agent, and manages members, groups and projects.',
  maintainer: 'Edits and publishes every agent, creates agents, and manages kits.',
  operator: 'Runs and decides the sessions of every agent.',
  viewer: 'Reads every agent.',
}

const rank = ({ slug }: Schemas['Group']) => (builtIn[slug] ? Object.keys(builtIn).indexOf(slug) : Object.keys(builtIn).length)

/** The built-in groups come first, the mightiest at the top. */
export function useGroups() {
  const { data, error, refetch } = useAll('/groups', {})
  return { data: data?.toSorted((a, b) => rank(a) - rank(b)), error, refetch }
}

/** Whether the caller may manage a group, or a member, given the slugs concerned. Only an owner manages owners. */
export function useMayManage() {
  const { can } = useAccount()
  return (...groups: string[]) => can(groups.includes('owner') ? 'organization:own' : 'organization:manage')
}
