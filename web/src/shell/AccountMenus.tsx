import { ChevronsUpDown, LogOut, Monitor, Moon, Plus, Settings, Sun, UserRound } from 'lucide-react'
import { useState } from 'react'
import { api, body, useAccount, useAction } from '../api'
import { Avatar, mayLeave, Menu, MenuHeading, MenuItem, MenuSeparator, NameDialog, startOver } from '../ui'
import { applyTheme, useTheme } from '../ui/theme'
import styles from './Frame.module.css'

async function switchTo(organization: string) {
  if (!(await mayLeave())) return
  await api.PATCH('/me', { body: { organization } })
  startOver()
}

export function OrganizationSwitcher() {
  const { account, can } = useAccount()
  const [creating, setCreating] = useState(false)
  const change = useAction(switchTo)
  const name = account.organization?.name ?? 'No organization'
  const trigger = (
    <>
      <span className="truncate">{name}</span>
      <ChevronsUpDown />
    </>
  )
  return (
    <>
      <Menu label={`Organization: ${name}`} trigger={trigger} className={styles.crumb}>
        <MenuHeading>Organizations</MenuHeading>
        {account.organizations.map(({ id, slug, name }) => (
          <MenuItem key={id} checked={id === account.organization?.id} onSelect={() => change.mutate(slug)}>
            {name}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={Settings} to="/settings">
          Organization & Account settings
        </MenuItem>
        {can('organization:own') && (
          <MenuItem icon={Plus} onSelect={() => setCreating(true)}>
            New organization
          </MenuItem>
        )}
      </Menu>
      {creating && (
        <NameDialog
          title="New organization"
          description="It has its own agents, kits and members. You become its owner."
          submit="Create organization"
          onClose={() => setCreating(false)}
          onSubmit={async (name) => switchTo((await body(api.POST('/organizations', { body: { name } }))).slug)}
        />
      )}
    </>
  )
}

const themes = [
  { theme: 'system', label: 'System', icon: Monitor },
  { theme: 'light', label: 'Light', icon: Sun },
  { theme: 'dark', label: 'Dark', icon: Moon },
] as const

export function AccountMenu() {
  const { account } = useAccount()
  const chosen = useTheme()
  const signOut = useAction(async () => {
    if (!(await mayLeave())) return
    await api.POST('/auth/logout')
    startOver()
  })
  return (
    <Menu label="Your account" align="end" className={styles.account} trigger={<Avatar name={account.name || account.email} size={26} />}>
      <MenuHeading>{account.email}</MenuHeading>
      <MenuItem icon={UserRound} to="/settings/account">
        Account settings
      </MenuItem>
      <MenuSeparator />
      <MenuHeading>Theme</MenuHeading>
      {themes.map(({ theme, label, icon }) => (
        <MenuItem key={theme} icon={icon} checked={theme === chosen} onSelect={() => applyTheme(theme)}>
          {label}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={LogOut} onSelect={() => signOut.mutate()}>
        Sign out
      </MenuItem>
    </Menu>
  )
}
