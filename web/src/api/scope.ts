import { createContext, use, type Context } from 'react'
import { apiRoot, type Schemas } from './client'
import { refresh } from './queries'

export type OrganizationPermission = 'organization:read' | 'agents:create' | 'kits:manage' | 'organization:manage' | 'organization:own'
export type AgentPermission =
  'agent:read' | 'session:run' | 'session:decide' | 'agent:write' | 'agent:delete' | 'agent:share' | 'agent:gate'

interface Opened {
  agent: Schemas['Agent']
  environment: Schemas['Environment']
  environments: Schemas['Environment'][]
}

export const AccountContext = createContext<Schemas['Account'] | null>(null)
export const OpenedContext = createContext<Opened | null>(null)

function useProvided<T>(context: Context<T | null>) {
  const value = use(context)
  if (!value) throw new Error('This component is outside the route that it belongs to.')
  return value
}

/** Who is signed in, and what they may do in the active organization. */
export function useAccount() {
  const account = useProvided(AccountContext)
  return { account, can: (permission: OrganizationPermission) => account.permissions.includes(permission) }
}

export const mayOn = (agent: Schemas['Agent'], permission: AgentPermission) => agent.permissions.includes(permission)

export const environmentHref = (slug: string, name: string) => `/agents/${slug}/${encodeURIComponent(name)}`
export const environmentUrl = (slug: string, name: string, root = apiRoot) =>
  `${root}/agents/${slug}/environments/${encodeURIComponent(name)}`

/** The open agent and environment. */
export function useEnvironment() {
  const opened = useProvided(OpenedContext)
  const [slug, name] = [opened.agent.slug, opened.environment.name]
  return {
    ...opened,
    /** The path parameters of the environment's routes. */
    path: { slug, name },
    /** Where its pages are in the app. */
    href: environmentHref(slug, name),
    /** Where its routes are, for files and streams. */
    url: environmentUrl(slug, name),
    can: (permission: AgentPermission) => mayOn(opened.agent, permission),
  }
}

/** Brings the top bar up to date after a write to the draft that was not made through useAction. */
export const refreshPendingChanges = () => refresh('/agents/{slug}/environments', '/agents/{slug}/environments/{name}/changes')
