import type { Schemas } from '../api'
import { Badge, count } from '../ui'

/** Whether what an environment's draft holds is live. */
export function DraftState({ environment: { pendingChanges, commit } }: { environment: Schemas['Environment'] }) {
  if (!commit) return <Badge dot>Never published</Badge>
  return (
    <Badge dot tone={pendingChanges > 0 ? 'warning' : 'success'}>
      {pendingChanges > 0 ? count(pendingChanges, 'pending change') : 'Published'}
    </Badge>
  )
}
