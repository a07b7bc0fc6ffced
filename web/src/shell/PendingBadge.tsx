import { envRoute, useEnvironment, useGet } from '../api'
import { Badge } from '../ui'

/** Marks a file, or a folder, in which the draft differs from what is live. */
export function PendingBadge({ at }: { at: string }) {
  const { path } = useEnvironment()
  const changes = useGet(`${envRoute}/changes`, { path }).data?.items
  if (!changes?.some((change) => `${change.path}/`.startsWith(`${at}/`))) return null
  return (
    <Badge tone="warning" dot title="It has changes that are not published yet">
      Draft
    </Badge>
  )
}
