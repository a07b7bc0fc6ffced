import { Checkbox, Notice, TextField } from '../ui'
import { useRollout } from './useRollout'

/** A rollout's terms, as they are typed. */
export interface Terms {
  percent: string
  rollback: boolean
}

export const requestFor = ({ percent, rollback }: Terms) => ({ percent: Number(percent), rollback })

interface TermsProps {
  terms: Terms
  onChange: (terms: Terms) => void
  /** Only a rollout that is under way can be paused. */
  pausable?: boolean
}

export function TermsFields({ terms, onChange, pausable }: TermsProps) {
  return (
    <>
      <TextField
        label="Percent of new sessions"
        hint={`A tenant or a chat thread stays on one version.${pausable ? ' 0 pauses the rollout.' : ''}`}
        type="number"
        min={pausable ? 0 : 1}
        max={99}
        required
        value={terms.percent}
        onChange={(percent) => onChange({ ...terms, percent })}
      />
      <Checkbox
        label="Roll back automatically"
        hint="The earlier version is restored once the new one clearly has more failed and rejected sessions."
        checked={terms.rollback}
        onChange={(rollback) => onChange({ ...terms, rollback })}
      />
    </>
  )
}

interface Props {
  /** The environment that gets the new version. It must have an earlier one. */
  environment: string
  terms?: Terms
  onChange: (terms?: Terms) => void
}

/** The part of the Publish and Promote dialogs that offers a rollout. */
export function RolloutFields({ environment, terms, onChange }: Props) {
  const { rollout } = useRollout(environment)
  return (
    <>
      <Checkbox
        label="Roll out gradually"
        hint="Only some of the new sessions open on this version at first. The Overview compares it with the earlier one."
        checked={terms !== undefined}
        onChange={(gradual) => onChange(gradual ? { percent: '10', rollback: true } : undefined)}
      />
      {terms && <TermsFields terms={terms} onChange={onChange} />}
      {rollout && (
        <Notice tone="warning">
          This ends the rollout of version {rollout.new.version}.{' '}
          {terms
            ? `The other sessions stay on version ${rollout.old.version}.`
            : 'All new sessions will open on the version that you release now.'}
        </Notice>
      )}
    </>
  )
}
