import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Schemas } from '../api'
import { Badge, capitalize, formatNumber, formatUsd, Notice } from '../ui'
import type { Review } from './candidates'
import styles from './Gate.module.css'
import { Part } from './Part'

type Rehearsed = Schemas['Rehearsed']
type Side = Schemas['Side']

const longest = 500

const callsOf = ({ calls }: Side) => calls.map(({ tool, args }) => `${tool} ${JSON.stringify(args)}`)
const returnsOf = ({ returns }: Side) => Object.entries(returns).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)

/** What the other side lacks is marked. */
function Items({ items, others }: { items: string[]; others: string[] }) {
  if (items.length === 0) return <span className="muted">None</span>
  const shared = new Set(others)
  return items.map((item, i) => {
    const text = item.length > longest ? `${item.slice(0, longest)}…` : item
    return <code key={i}>{shared.has(item) ? text : <mark>{text}</mark>}</code>
  })
}

const aspects: Record<string, (side: Side, other: Side) => ReactNode> = {
  path: ({ path }, other) => (
    <div className={styles.path}>
      <Items items={path} others={other.path} />
    </div>
  ),
  outcome: ({ outcome, reason }) => (
    <>
      {capitalize(outcome.replace(' ', ': ').replace('_', ' '))}
      <p className="muted">{reason}</p>
    </>
  ),
  calls: (side, other) => <Items items={callsOf(side)} others={callsOf(other)} />,
  returns: (side, other) => <Items items={returnsOf(side)} others={returnsOf(other)} />,
  tokens: ({ usage }) => `${formatNumber(usage.inputTokens)} in, ${formatNumber(usage.outputTokens)} out`,
  cost: ({ usage }) => (usage.costUsd === undefined ? <span className="muted">Unknown</span> : formatUsd(usage.costUsd)),
}

const differs = (session: Rehearsed) => session.differs.length + session.divergences.length > 0

function Session({ session, open }: { session: Rehearsed; open: boolean }) {
  return (
    <details open={open}>
      <summary>
        <ChevronRight />
        <code>
          {session.workflow} <span className="muted">{session.sessionId}</span>
        </code>
        {differs(session) ? <Badge tone="danger">Went differently</Badge> : <Badge tone="success">As before</Badge>}
      </summary>
      <table aria-label={`Session ${session.sessionId}`}>
        <thead>
          <tr>
            <td />
            <th scope="col">In production</th>
            <th scope="col">With this release</th>
          </tr>
        </thead>
        <tbody>
          {Object.entries(aspects).map(([name, show]) => (
            <tr key={name}>
              <th scope="row">
                {capitalize(name)} {session.differs.some((aspect) => aspect === name) && <Badge tone="danger">Differs</Badge>}
              </th>
              <td>{show(session.old, session.new)}</td>
              <td>{show(session.new, session.old)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {session.divergences.length > 0 && (
        <Notice tone="warning" title="Where the record had no answer">
          {session.divergences.map((divergence, i) => (
            <div key={i}>{divergence}</div>
          ))}
        </Notice>
      )}
    </details>
  )
}

/** Old beside new, with the sessions that differ first. */
export function Rehearsal({ review: { rehearsal } }: { review: Review }) {
  if (rehearsal.length === 0) return null
  return (
    <Part title="Rehearsal" about="Recent production sessions, given to this release">
      <div className={styles.sessions}>
        {[...new Set([...rehearsal.filter(differs), ...rehearsal])].map((session, i) => (
          <Session key={session.sessionId} session={session} open={i === 0} />
        ))}
      </div>
    </Part>
  )
}
