import type { ReactNode } from 'react'
import styles from './Environment.module.css'

/** Words, over a bar that shows how much of a cap or a limit is used. */
export function Use({ used, most, children }: { used: number; most: number; children: ReactNode }) {
  return (
    <div className={styles.use}>
      {children}
      <div data-near={used >= 0.8 * most}>
        <div style={{ width: `${used >= most ? 100 : (100 * used) / most}%` }} />
      </div>
    </div>
  )
}
