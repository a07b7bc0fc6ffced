import { Bot, Settings } from 'lucide-react'
import { Outlet } from 'react-router'
import { Frame, RailGroup, RailLink } from './Frame'

export function OrganizationFrame() {
  const rail = (
    <RailGroup>
      <RailLink to="/" end icon={Bot}>
        Agents
      </RailLink>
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
