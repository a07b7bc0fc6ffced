import { useState } from 'react'
import { api, envRoute, useEnvironment, type Schemas } from '../api'
import { Button, Card, confirm, ErrorNotice, FormDialog, Notice, Time } from '../ui'
import { requestFor, TermsFields } from './RolloutFields'
import { Sides } from './Sides'
import { useRollout } from './useRollout'

type Rollout = Schemas['Rollout']

function Verdict({ rollout: { verdict, new: candidate, old } }: { rollout: Rollout }) {
  if (verdict === 'undecided') {
    return <Notice title="No clear difference yet">Any difference in failed and rejected sessions so far could be chance.</Notice>
  }
  return (
    <Notice tone={verdict === 'worse' ? 'danger' : 'success'} title={`Version ${candidate.version} is ${verdict}`}>
      Its sessions fail or are rejected clearly {verdict === 'worse' ? 'more' : 'less'} often than those of version {old.version}.
    </Notice>
  )
}

function ChangeDialog({ rollout, onClose }: { rollout: Rollout; onClose: () => void }) {
  const { path } = useEnvironment()
  const [terms, setTerms] = useState({ percent: String(rollout.percent), rollback: rollout.rollback })
  return (
    <FormDialog
      title={`Change the rollout of version ${rollout.new.version}`}
      description="It applies to new sessions at once. Open sessions keep their version."
      submit="Save rollout"
      onSubmit={() => api.PATCH(`${envRoute}/rollout`, { params: { path }, body: requestFor(terms) })}
      onClose={onClose}
    >
      <TermsFields terms={terms} onChange={setTerms} pausable />
    </FormDialog>
  )
}

function Controls({ rollout }: { rollout: Rollout }) {
  const { path } = useEnvironment()
  const [changing, setChanging] = useState(false)
  const [candidate, old] = [rollout.new.version, rollout.old.version]
  const finish = () =>
    confirm({
      title: 'Finish the rollout?',
      text: `All new sessions will open on version ${candidate}, and it will not be rolled back automatically.`,
      action: 'Finish',
      done: `Version ${candidate} gets all new sessions`,
      run: () => api.PATCH(`${envRoute}/rollout`, { params: { path }, body: { percent: 100 } }),
    })
  const rollBack = () =>
    confirm({
      title: `Roll back version ${candidate}?`,
      text: `The content of version ${old} is restored as a new version, which gets all new sessions. Open sessions keep their version, and pending changes stay in the draft.`,
      action: 'Roll back',
      danger: true,
      done: `Rolled back version ${candidate}`,
      run: () => api.DELETE(`${envRoute}/rollout`, { params: { path } }),
    })
  return (
    <>
      <Button variant={rollout.verdict === 'worse' ? 'danger' : 'secondary'} onClick={() => void rollBack()}>
        Roll back
      </Button>
      <Button onClick={() => setChanging(true)}>Change</Button>
      <Button variant={rollout.verdict === 'better' ? 'primary' : 'secondary'} onClick={() => void finish()}>
        Finish
      </Button>
      {changing && <ChangeDialog rollout={rollout} onClose={() => setChanging(false)} />}
    </>
  )
}

/** Shows nothing unless a rollout is under way. */
export function RolloutCard() {
  const { environment, can } = useEnvironment()
  const { rollout, error } = useRollout(environment.name, 15_000)
  if (!rollout) return <ErrorNotice error={error} />
  const description = (
    <>
      {rollout.percent === 0 ? 'It is paused' : `It gets ${rollout.percent}% of new sessions`}, and began <Time at={rollout.startedAt} />.
      Automatic rollback is {rollout.rollback ? 'on' : 'off'}.
    </>
  )
  return (
    <Card
      title={`Rollout of version ${rollout.new.version}`}
      description={description}
      actions={can('agent:write') && <Controls rollout={rollout} />}
    >
      <Sides rollout={rollout} />
      <Verdict rollout={rollout} />
    </Card>
  )
}
