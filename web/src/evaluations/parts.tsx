import { useNavigate } from 'react-router'
import { api, body, envRoute, useEnvironment, type Schemas } from '../api'
import { Badge, capitalize } from '../ui'
import styles from './Evaluation.module.css'

type Evaluation = Schemas['Evaluation']

export const isBusy = ({ status }: Evaluation) => status === 'queued' || status === 'running'

/** Starts an evaluation, and opens its page. */
export function useEvaluate() {
  const { path, href } = useEnvironment()
  const navigate = useNavigate()
  return async (workflow: string, filter?: string) => {
    const { id } = await body(api.POST(`${envRoute}/evaluations`, { params: { path }, body: { workflow, filter } }))
    await navigate(`${href}/evaluations/${id}`)
  }
}

const tones = { queued: 'neutral', running: 'accent', passed: 'success', failed: 'danger' } as const

export function Outcome({ evaluation }: { evaluation: Evaluation }) {
  if (evaluation.status === 'passed' && evaluation.passed === 0) return <Badge tone="warning">All skipped</Badge>
  return (
    <Badge tone={tones[evaluation.status]} dot={isBusy(evaluation)}>
      {capitalize(evaluation.status)}
    </Badge>
  )
}

export function Tally({ evaluation }: { evaluation: Evaluation }) {
  const { passed, failed } = evaluation
  if (passed + failed === 0) return <span className="muted">{isBusy(evaluation) ? 'None has ended yet' : 'None ran'}</span>
  return (
    <span className={styles.tally}>
      <span>
        {passed > 0 && <i style={{ flex: passed }} />}
        {failed > 0 && <i style={{ flex: failed }} data-failed />}
      </span>
      {passed} of {passed + failed} passed{isBusy(evaluation) && ' so far'}
    </span>
  )
}
