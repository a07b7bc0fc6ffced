import { CircleStop, Hourglass, UserCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Schemas } from '../api'
import { Badge, capitalize, Notice, shortCommit, Time, type Tone } from '../ui'

type Session = Schemas['SessionSummary']

export const statuses: Record<string, [Tone, string]> = {
  running: ['accent', 'Running'],
  awaiting_decision: ['accent', 'Needs a decision'],
  awaiting_input: ['neutral', 'Waiting'],
  completed: ['neutral', 'Completed'],
  rejected: ['danger', 'Rejected'],
  failed: ['danger', 'Failed'],
}

export const isCancelled = ({ exit }: Session) => exit?.code === 'turn-cancelled'

export const isOpen = ({ classification }: Session) => classification === 'open'

export function titleOf({ variables }: Session) {
  const title = variables?.title?.value
  return typeof title === 'string' ? title : undefined
}

export function Status({ session }: { session: Session }) {
  const [tone, name] = isCancelled(session)
    ? (['neutral', 'Cancelled'] as const)
    : (statuses[session.status] ?? ['neutral', session.status])
  return (
    <Badge tone={tone} dot={isOpen(session)}>
      {name}
    </Badge>
  )
}

/** Which content it executes. */
export function Mode({ session: { commit } }: { session: Session }) {
  return commit ? (
    <Badge tone="success" title="It keeps this version for life">
      Production · {shortCommit(commit)}
    </Badge>
  ) : (
    <Badge tone="warning" title="It reads the draft afresh on each turn">
      Testing · draft
    </Badge>
  )
}

/** Why a session stands still. One that runs or has completed shows nothing. */
export function Standing({ session, action }: { session: Session; action?: ReactNode }) {
  const { status, decision, waitReason, resumeAt, rejected, exit } = session
  if (decision) {
    return (
      <Notice tone="accent" icon={UserCheck} title="Waiting for a decision" action={action}>
        {decision.title ?? decision.state}
      </Notice>
    )
  }
  if (status === 'awaiting_input') {
    return (
      <Notice icon={Hourglass} title="Waiting for input" action={action}>
        <div>{waitReason}</div>
        {resumeAt && (
          <>
            It goes on by itself <Time at={resumeAt} />.
          </>
        )}
      </Notice>
    )
  }
  if (isCancelled(session)) return <Notice icon={CircleStop} title="Stopped before it had finished" />
  if (status !== 'failed' && status !== 'rejected') return null
  return (
    <Notice tone="danger" title={exit ? 'This turn failed' : 'This turn was rejected'} action={action}>
      {capitalize(exit?.reason ?? rejected ?? '')} {exit?.code && <code>({exit.code})</code>}
    </Notice>
  )
}
