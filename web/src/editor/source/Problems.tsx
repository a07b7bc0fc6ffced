import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react'
import { tally } from '../files'
import type { Workflow } from '../useWorkflow'
import type { Place } from './Source'
import styles from './source.module.css'

/** What is wrong with the workflow as it stands in the editor. */
export function Problems({
  workflow: { check, problems: all, folder, files },
  onGo,
}: {
  workflow: Workflow
  onGo: (place: Place) => void
}) {
  const errors = all.filter(({ severity }) => severity === 'error').length
  const fine = check.data && all.length === 0 && !check.error
  return (
    <section className={styles.problems} aria-label="Problems">
      <p role="status">
        {fine && <CircleCheck className={styles.fine} />}
        {check.error
          ? `Not checked. ${check.error.message}`
          : !check.data
            ? 'Checking…'
            : tally(errors, all.length - errors) || 'No problems'}
      </p>
      {all.length > 0 && (
        <ul>
          {all.map(({ severity, message, file = '', line, column }, i) => {
            const name = file.replace(folder, '')
            return (
              <li key={i}>
                <button type="button" onClick={() => files.includes(name) && onGo({ name, line, column, focus: true })}>
                  {severity === 'error' ? <CircleAlert className={styles.error} /> : <TriangleAlert className={styles.warning} />}
                  <span>
                    {message} <code>{line ? `${name}:${line}` : name}</code>
                  </span>
                </button>
              </li>
            )
          })}
        </ul>
      )}
    </section>
  )
}
