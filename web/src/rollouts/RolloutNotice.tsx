import { Split } from 'lucide-react'
import { useEnvironment } from '../api'
import { LinkButton, Notice } from '../ui'
import { useRollout } from './useRollout'

/** Says that the current version has only some of the new sessions. */
export function RolloutNotice() {
  const { environment, href } = useEnvironment()
  const { rollout } = useRollout(environment.name)
  if (!rollout) return null
  return (
    <Notice tone="accent" icon={Split} action={<LinkButton to={`${href}/overview`}>Compare them</LinkButton>}>
      Version {rollout.new.version} is being rolled out to {rollout.percent}% of new sessions. The others open on version{' '}
      {rollout.old.version}.
    </Notice>
  )
}
