import { count, Notice } from '../ui'
import type { Review } from './candidates'
import { Mark } from './Checks'
import styles from './Gate.module.css'
import { Part } from './Part'

const mostErrors = 20

export function Errors({ review }: { review: Review }) {
  const errors = review.diagnostics.filter(({ severity }) => severity === 'error')
  if (errors.length === 0) return null
  return (
    <Part title="Validation" about={count(errors.length, 'error')}>
      <Notice tone="danger">
        {errors.slice(0, mostErrors).map(({ file, line, message }, i) => (
          <div key={i}>
            <code>{[file, line].filter(Boolean).join(':')}</code> {message}
          </div>
        ))}
        {errors.length > mostErrors && `The editor lists the other ${errors.length - mostErrors}.`}
      </Notice>
    </Part>
  )
}

/** What a review shows of a result of archmax test --json. */
interface Result {
  id: string
  title?: string
  skipReason?: string
  error?: string
  verdict: { status: 'passed' | 'failed' | 'skipped' }
  records: { status: string; detail?: string }[] | null
}

export function Cases({ review }: { review: Review }) {
  const results = review.cases.flatMap(({ workflow, results }) => (results as Result[]).map((result) => ({ ...result, workflow })))
  if (results.length === 0) return null
  const failed = results.filter(({ verdict }) => verdict.status === 'failed')
  return (
    <Part title="Cases" about={`${failed.length} of ${count(results.length, 'case')} failed`}>
      <ul className={styles.cases}>
        {[...new Set([...failed, ...results])].map(({ workflow, id, title, verdict, error, skipReason, records }) => (
          <li key={`${workflow} ${id}`}>
            <Mark status={verdict.status} />
            <code>{workflow}</code>
            <div>
              {title ?? id}
              <p className="muted">{error ?? skipReason ?? records?.find(({ status }) => status === 'failed')?.detail}</p>
            </div>
          </li>
        ))}
      </ul>
    </Part>
  )
}
