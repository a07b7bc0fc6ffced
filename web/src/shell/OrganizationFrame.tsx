import { Bot, Inbox, Package, Settings } from 'lucide-react'
import { Outlet } from 'react-router'
import { useAccount } from '../api'
import { Frame, RailGroup, RailLink } from './Frame'

export function OrganizationFrame() {
  const { can } = useAccount()
  const rail = (
    <RailGroup>
      <RailLink to="/" end icon={Bot}>
        Agents
      </RailLink>
      <RailLink to="/inbox" icon={Inbox}>
        Inbox
      </RailLink>
      {can('kits:manage') && (
        <RailLink to="/kits" icon={Package}>
          Kits
        </RailLink>
      )}
      <RailLink to="/settings" icon={Settings}>
        Settings
      </RailLink>
    </RailGroup>
  )
  return (
    <Frame rail={rail}>
      <Outlet />
    </Frame>
  )
}
