import { CircleCheck, CircleDashed, CircleMinus, CircleX } from 'lucide-react'
import { Badge, capitalize, count, Spinner, Time } from '../ui'
import type { Check, Review } from './candidates'
import styles from './Gate.module.css'

const marks = { passed: CircleCheck, failed: CircleX, pending: CircleDashed, skipped: CircleMinus, running: Spinner }

export function Mark({ status }: { status: Check['status'] }) {
  const Icon = marks[status]
  return (
    <span className={styles.mark} data-status={status}>
      <Icon />
      {capitalize(status)}
    </span>
  )
}

/** The server's words are made for a refusal, where nothing is shown below them. */
function detailOf({ name, status, detail }: Check, { proofs }: Review) {
  const broken = proofs.flatMap(({ invariants }) => invariants).filter(({ counterexample }) => counterexample).length
  if (name === 'invariants' && broken > 0) return `It breaks ${count(broken, 'invariant')}, as the counter-example shows.`
  if (name === 'validation' && status === 'failed') return 'It has errors, which are listed below.'
  if (status === 'running') return 'The results will appear below.'
  return status === 'pending' && name !== 'approval' ? 'It has not run yet.' : detail
}

export function Checks({ review }: { review: Review }) {
  const { checks, approvals, gate } = review
  return (
    <ul className={styles.checks} aria-label="Checks" aria-live="polite">
      {checks.map((check) => (
        <li key={check.name} data-optional={!check.required || undefined}>
          <strong>{capitalize(check.name)}</strong>
          <Mark status={check.name === 'approval' && check.status === 'pending' && gate.mode !== 'enforce' ? 'skipped' : check.status} />
          <div>
            {detailOf(check, review)}
            {check.name === 'approval' &&
              approvals.map(({ by, at }) => (
                <div key={by}>
                  {by} approved <Time at={at} />.
                </div>
              ))}
          </div>
          {gate.mode === 'enforce' && (check.required ? <Badge tone="accent">Required</Badge> : <Badge>Optional</Badge>)}
        </li>
      ))}
    </ul>
  )
}
