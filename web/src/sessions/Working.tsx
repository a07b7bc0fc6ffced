import { useEffect, useState } from 'react'
import { formatDuration } from '../ui'
import styles from './Transcript.module.css'

/** What a running session is waiting for. */
export interface Progress {
  /** When the present step began. */
  since?: number
  /** Why the server holds the session up. */
  heldUp?: string
}

const slowAfter = 3000

export function Working({ since, heldUp }: Progress) {
  const [now, setNow] = useState(() => Date.now())
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000)
    return () => clearInterval(timer)
  }, [])
  const taken = now - (since ?? now)
  return (
    <div className={styles.working}>
      <i />
      <i />
      <i />
      {heldUp ? <p>{heldUp}</p> : <span className="visually-hidden">The agent is working</span>}
      {/* A screen reader would announce each second. */}
      {taken >= slowAfter && <p aria-hidden>{formatDuration(Math.floor(taken / 1000) * 1000)} so far</p>}
    </div>
  )
}
