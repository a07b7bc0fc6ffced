import { ChevronsUpDown, GitBranch, LayoutGrid, Plus } from 'lucide-react'
import { useState } from 'react'
import { useLocation } from 'react-router'
import { environmentHref, useAll, useEnvironment, useGet, type Schemas } from '../api'
import { count, Menu, MenuHeading, MenuItem, MenuSeparator } from '../ui'
import { AgentAvatar, iconAddress } from './AgentAvatar'
import styles from './Frame.module.css'
import { NewEnvironment } from './NewEnvironment'

/** The icon in the open environment's draft. */
export function AgentIcon({ size }: { size?: number }) {
  const { agent, environment, path, url } = useEnvironment()
  const icon = useGet('/agents/{slug}/environments/{name}/profile', { path }, { enabled: environment.status === 'ready' }).data?.icon
  return <AgentAvatar name={agent.name} size={size} icon={icon && iconAddress(url, icon)} />
}

export function AgentSwitcher() {
  const { agent } = useEnvironment()
  const agents = useAll('/agents', {}).data ?? [agent]
  const trigger = (
    <>
      <AgentIcon size={20} />
      <span className="truncate">{agent.name}</span>
      <ChevronsUpDown />
    </>
  )
  return (
    <>
      <div className={styles.wideOnly}>
        <span className={styles.slash} />
      </div>
      <Menu label={`Agent: ${agent.name}`} trigger={trigger} className={styles.crumb}>
        <MenuHeading>Agents</MenuHeading>
        {agents.map(({ id, slug, name }) => (
          <MenuItem key={id} checked={id === agent.id} to={`/agents/${slug}`}>
            {name}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={LayoutGrid} to="/">
          All agents
        </MenuItem>
      </Menu>
    </>
  )
}

export const statusNames = { provisioning: 'Provisioning…', ready: 'Ready', failed: 'Failed' }

function stateOf({ status, pendingChanges, commit }: Schemas['Environment']) {
  if (status !== 'ready') return statusNames[status]
  return pendingChanges > 0 ? count(pendingChanges, 'change') : commit ? undefined : 'Never published'
}

/** The part of the address that holds in any environment. A session or a file does not. */
function useSection() {
  const [page = '', section = ''] = useLocation().pathname.split('/').slice(4)
  return ['environment', 'workflows'].includes(page) && section ? `${page}/${section}` : page
}

export function EnvironmentSelector() {
  const { agent, environment, environments, can } = useEnvironment()
  const [creating, setCreating] = useState(false)
  const section = useSection()
  const hrefOf = (name: string) => `${environmentHref(agent.slug, name)}/${section}`
  const trigger = (
    <>
      <GitBranch />
      <span className="truncate">{environment.name}</span>
      <ChevronsUpDown />
    </>
  )
  return (
    <>
      <span className={styles.slash} />
      <Menu label={`Environment: ${environment.name}`} trigger={trigger} className={styles.crumb}>
        <MenuHeading>Environments</MenuHeading>
        {environments.map((other) => (
          <MenuItem key={other.id} checked={other.id === environment.id} detail={stateOf(other)} to={hrefOf(other.name)}>
            {other.name}
          </MenuItem>
        ))}
        {can('agent:write') && (
          <>
            <MenuSeparator />
            <MenuItem icon={Plus} onSelect={() => setCreating(true)}>
              New environment
            </MenuItem>
          </>
        )}
      </Menu>
      {creating && <NewEnvironment hrefOf={hrefOf} onClose={() => setCreating(false)} />}
    </>
  )
}
