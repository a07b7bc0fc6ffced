import type { ReactNode } from 'react'
import type { envRoute, Schemas } from '../api'

/** What has a sandbox: a kit, or an environment by its terminal. Both have the same routes below their own. */
export interface Place {
  route: '/kits/{kit}' | `${typeof envRoute}/terminal`
  /** The parameters that its route lacks are empty. */
  path: { kit: string; slug: string; name: string }
  url: string
  /** Changes the keys that `change` gives. It is handed the settings as they are at that moment, and may refuse. */
  save: (change: (now: Schemas['Sandbox']) => Schemas['SandboxChange']) => Promise<unknown>
  remove: () => Promise<unknown>
  /** Says whom a change reaches. */
  affected?: ReactNode
}
