import { ArrowDownRight, ArrowUpRight, Pencil } from 'lucide-react'
import { useState } from 'react'
import type { Schemas } from '../api'
import { Badge, Button, capitalize, count, formatNumber } from '../ui'
import styles from './Gate.module.css'
import { Part } from './Part'

type Change = Schemas['PermissionChange']

const directions = ['widened', 'narrowed', 'changed'] as const
const looks = {
  widened: { tone: 'danger', icon: ArrowUpRight },
  narrowed: { tone: 'success', icon: ArrowDownRight },
  changed: { tone: 'neutral', icon: Pencil },
} as const
const atOnce = 100

const placeOf = ({ workflow, state }: Change) => [workflow, state].filter(Boolean).join(' › ')

/** The permission diff. The server lists it by workflow and state, and that order stays within each direction. */
export function Permissions({ changes }: { changes: Change[] }) {
  const [limit, setLimit] = useState(atOnce)
  if (changes.length === 0) return null
  const groups = directions.map((direction) => ({ direction, all: changes.filter((change) => change.direction === direction) }))
  const tally = groups.flatMap(({ direction, all }) => (all.length > 0 ? `${formatNumber(all.length)} ${direction}` : []))
  return (
    <Part title="Permissions" about={tally.join(', ')}>
      <ul className={styles.permissions}>
        {groups
          .flatMap(({ all }) => all)
          .slice(0, limit)
          .map((change, i) => (
            <li key={i} data-direction={change.direction}>
              <Badge {...looks[change.direction]}>{capitalize(change.direction)}</Badge>
              {change.workflow ? <code>{placeOf(change)}</code> : <span className="muted">The whole agent</span>}
              <span>{change.message}</span>
            </li>
          ))}
      </ul>
      {changes.length > limit && (
        <Button variant="ghost" onClick={() => setLimit(limit + atOnce)}>
          Show more of {count(changes.length, 'change')}
        </Button>
      )}
    </Part>
  )
}
