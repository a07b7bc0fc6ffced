import type { Schemas } from '../api'
import { Time } from '../ui'
import styles from './Session.module.css'
import { ShortValue } from './Value'

/** What the runtime has kept from tools' results, for the workflow's conditions. */
export function Facts({ facts }: { facts: Schemas['Fact'][] }) {
  return (
    <dl className={styles.variables}>
      {facts.map(({ name, key, value, tool, readAt, expiresAt }) => {
        const label = key === undefined ? name : `${name}[${key}]`
        return (
          <div key={label}>
            <dt>
              <code className="truncate" title={label}>
                {label}
              </code>
            </dt>
            <dd>
              <ShortValue label={label} value={value} />
              <p className="muted small">
                From {tool}, <Time at={readAt} />
                {expiresAt && (
                  <>
                    . Expiry: <Time at={expiresAt} />
                  </>
                )}
              </p>
            </dd>
          </div>
        )
      })}
    </dl>
  )
}
