import type { ReactNode } from 'react'
import { useEnvironment } from '../api'
import { LinkTabs, Page } from '../ui'

export function Section({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  const { environment, href, can } = useEnvironment()
  const { name, parent } = environment
  const tabs = [
    { to: `${href}/environment/connections`, label: 'Connections' },
    { to: `${href}/environment/versioning`, label: 'Versioning' },
    { to: `${href}/environment/spending`, label: 'Model Spending' },
    { to: `${href}/environment/limits`, label: 'Limits' },
    can('agent:delete') && { to: `${href}/environment/retention`, label: 'Retention' },
  ]
  const description = `The connections, versions, spend and limits of ${name}${parent ? `, whose parent is ${parent}` : ''}.`
  return (
    <Page title="Environment" description={description} actions={actions} tabs={<LinkTabs label="Sections" tabs={tabs} />}>
      {children}
    </Page>
  )
}
