import type { Schemas } from '../api'
import { Time } from '../ui'
import styles from './Decision.module.css'

/** Each member's vote, with their comment, and the reason if it no longer counts. */
export function Votes({ votes }: { votes: Schemas['Vote'][] }) {
  return (
    <ul className={styles.votes} aria-label="Votes">
      {votes.map(({ member, to, at, comment, void: why }) => (
        <li key={member} data-void={Boolean(why)}>
          <span>
            {member} chose <code>{to}</code>
          </span>{' '}
          <Time at={at} />
          {comment && <q>{comment}</q>}
          {why && <small>This vote does not count: {why}</small>}
        </li>
      ))}
    </ul>
  )
}
