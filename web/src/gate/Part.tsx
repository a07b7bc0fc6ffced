import { useId, type ReactNode } from 'react'
import styles from './Gate.module.css'

/** A titled part of a review. */
export function Part({ title, about, children }: { title: string; about?: ReactNode; children: ReactNode }) {
  const id = useId()
  return (
    <section className={styles.part} aria-labelledby={id}>
      <header>
        <h3 id={id}>{title}</h3>
        {about && <span className="muted">{about}</span>}
      </header>
      {children}
    </section>
  )
}
