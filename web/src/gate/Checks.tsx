import { CircleCheck, CircleDashed, CircleMinus, CircleX } from 'lucide-react'
import { Badge, capitalize, Spinner, Time } from '../ui'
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

// The server's words for these two are meant for a refusal.
const detailOf = ({ name, status, detail }: Check) =>
  status === 'running' ? 'The results appear here.' : status === 'pending' && name !== 'approval' ? 'It has not run yet.' : detail

export function Checks({ review: { checks, approvals } }: { review: Review }) {
  return (
    <ul className={styles.checks} aria-label="Checks" aria-live="polite">
      {checks.map((check) => (
        <li key={check.name}>
          <strong>{capitalize(check.name)}</strong>
          <Mark status={check.status} />
          <div>
            {detailOf(check)}
            {check.name === 'approval' &&
              approvals.map(({ by, at }) => (
                <div key={by}>
                  {by} approved <Time at={at} />.
                </div>
              ))}
          </div>
          {check.required ? <Badge tone="accent">Required</Badge> : <Badge>Optional</Badge>}
        </li>
      ))}
    </ul>
  )
}
