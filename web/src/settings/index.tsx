import { Navigate, Route, Routes } from 'react-router'
import { useAccount } from '../api'
import { NotFound } from '../shell/Crash'
import { LinkTabs, Page } from '../ui'
import { Account } from './Account'
import { Audit } from './Audit'
import { Group } from './Group'
import { Groups } from './Groups'
import { Keys } from './Keys'
import { Members } from './Members'
import { Organization } from './Organization'
import { Projects } from './Projects'

const sections = [
  { path: 'members', label: 'Members', Component: Members, needs: 'organization:read' },
  { path: 'groups', label: 'Groups', Component: Groups, needs: 'organization:read' },
  { path: 'projects', label: 'Projects', Component: Projects, needs: 'organization:read' },
  { path: 'keys', label: 'API keys', Component: Keys, needs: 'organization:read' },
  { path: 'audit', label: 'Audit log', Component: Audit, needs: 'organization:manage' },
  { path: 'organization', label: 'Organization', Component: Organization, needs: 'organization:read' },
  { path: 'account', label: 'Account', Component: Account, needs: undefined },
] as const

export default function Settings() {
  const { can } = useAccount()
  const open = sections.filter(({ needs }) => !needs || can(needs))
  const tabs = open.map(({ path, label }) => ({ to: `/settings/${path}`, label }))
  return (
    <Page title="Organization & Account settings" tabs={<LinkTabs label="Sections" tabs={tabs} />}>
      <Routes>
        <Route index element={<Navigate to={tabs[0]?.to ?? '/'} replace />} />
        {open.map(({ path, Component }) => (
          <Route key={path} path={path} Component={Component} />
        ))}
        <Route path="groups/:group" Component={Group} />
        <Route path="*" Component={NotFound} />
      </Routes>
    </Page>
  )
}
