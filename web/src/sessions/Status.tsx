import { CircleStop, CloudOff, Hourglass, UserCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Schemas } from '../api'
import { Badge, capitalize, Notice, Row, shortCommit, Time, type Tone } from '../ui'
import { Resume } from './Resume'

type Session = Schemas['SessionSummary']

/** The ways in which a session can end. */
export const outcomes: Record<string, [Tone, string]> = {
  completed: ['neutral', 'Completed'],
  rejected: ['danger', 'Rejected'],
  failed: ['danger', 'Failed'],
  cancelled: ['neutral', 'Cancelled'],
}

/** The statuses of a session that is open. */
export const statuses: Record<string, [Tone, string]> = {
  running: ['accent', 'Running'],
  awaiting_decision: ['accent', 'Needs a decision'],
  awaiting_input: ['neutral', 'Waiting'],
}

export const isOpen = ({ classification }: Session) => classification === 'open'

export function titleOf({ variables }: Session) {
  const title = variables?.title?.value
  return typeof title === 'string' ? title : undefined
}

function statusOf(session: Session): [Tone, string] {
  if (session.postponed && session.status === 'running') return ['warning', 'Postponed']
  return outcomes[session.outcome] ?? statuses[session.status] ?? ['neutral', session.status]
}

export function Status({ session }: { session: Session }) {
  const [tone, name] = statusOf(session)
  return (
    <Badge tone={tone} dot={isOpen(session)} title={session.postponed}>
      {name}
    </Badge>
  )
}

/** The flag of a session that has a call whose effect nobody knows. */
export function Flag({ session: { unknownEffects } }: { session: Session }) {
  if (!unknownEffects?.length) return null
  return (
    <Badge tone="danger" title={`Check whether ${unknownEffects.map(({ tool }) => tool).join(', ')} took effect`}>
      Unknown effect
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
export function Standing({ session, action: offered }: { session: Session; action?: ReactNode }) {
  const { status, decision, waitReason, resumeAt, rejected, exit, postponed, postponedAt, resumable } = session
  const action =
    postponed || resumable ? (
      <Row>
        {offered}
        <Resume session={session} />
      </Row>
    ) : (
      offered
    )
  if (postponed) {
    return (
      <Notice tone="warning" icon={CloudOff} title="Waiting for a service" action={action}>
        <div>{postponed}</div>
        It goes on by itself once the service is back.{' '}
        {postponedAt && (
          <>
            It began to wait <Time at={postponedAt} />.
          </>
        )}
      </Notice>
    )
  }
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
  if (session.outcome === 'cancelled') return <Notice icon={CircleStop} title="Stopped before it had finished" />
  if (status !== 'failed' && status !== 'rejected') return null
  return (
    <Notice tone="danger" title={exit ? 'This turn failed' : 'This turn was rejected'} action={action}>
      {capitalize(exit?.reason ?? rejected ?? '')} {exit?.code && <code>({exit.code})</code>}
    </Notice>
  )
}
