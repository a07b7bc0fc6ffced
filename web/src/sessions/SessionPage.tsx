import { ChevronLeft } from 'lucide-react'
import { useState, useSyncExternalStore } from 'react'
import { hasStatus, useEnvironment, type Schemas } from '../api'
import { Receipt } from '../inbox/Receipt'
import { Button, Failure, formatUsd, LinkButton, Loaded, Notice, Row, Tabs, useTitle } from '../ui'
import { Actions } from './Actions'
import { Composer } from './Composer'
import { DecisionCard } from './DecisionCard'
import { Deliver } from './Deliver'
import { Facts } from './Facts'
import { Feedback } from './Feedback'
import { sessionAt, useFire } from './fire'
import { Details, Files, Path, Variables } from './Panels'
import { ReplayNotice } from './Replay'
import styles from './Session.module.css'
import { ChildCounts, Started } from './Started'
import { Flag, Mode, Standing, Status, titleOf } from './Status'
import { Transcript } from './Transcript'
import { UnknownEffects } from './UnknownEffects'
import { isBlank, useOutbox } from './useOutbox'
import { useSession, type LiveSession } from './useSession'

interface Props {
  session: Schemas['SessionDetail']
  live: LiveSession
}

const narrow = matchMedia('(width < 1100px)')

function watchWidth(changed: () => void) {
  narrow.addEventListener('change', changed)
  return () => narrow.removeEventListener('change', changed)
}

export function SessionPage({ id }: { id: string }) {
  const live = useSession(id)
  useTitle((live.data && titleOf(live.data)) ?? 'Session')
  if (live.error && hasStatus(live.error, 404)) return <Failure error={live.error} />
  return <Loaded query={live}>{(session) => <Opened session={session} live={live} />}</Loaded>
}

function Opened({ session, live }: Props) {
  const { href, url, can } = useEnvironment()
  const { sessionId, parentSessionId: parent, otherDecisions, costUsd } = session
  const oneColumn = useSyncExternalStore(watchWidth, () => narrow.matches)
  // While the session answers a reply it has no decision, and the card must not lose what was chosen.
  const [shown, setShown] = useState(session)
  const replying = live.running && session.workflowState === shown.decision?.state
  if (session !== shown && (session.decision ?? !replying)) setShown(session)
  const asking = parent ? undefined : shown.decision

  const views = [
    !parent && Boolean(session.unknownEffects?.length) && 'Unknown effect',
    asking && 'Decision',
    !parent && otherDecisions && 'Other decisions',
    oneColumn && 'Transcript',
    session.hasStarted && 'Started',
    'Path',
    'Variables',
    session.facts && 'Facts',
    'Files',
    session.receipts && 'Receipts',
    !parent && 'Feedback',
    'Details',
  ].filter((view) => typeof view === 'string')
  const [chosen, setChosen] = useState<string>()
  const view = views.find((each) => each === chosen) ?? views[0] ?? ''
  return (
    <div className={styles.page}>
      <header>
        <LinkButton
          variant="ghost"
          icon={ChevronLeft}
          aria-label={parent ? 'The calling session' : 'All sessions'}
          to={parent ? sessionAt(href, parent) : `${href}/sessions`}
        />
        <h1 className="truncate">{titleOf(session) ?? session.workflow}</h1>
        <Row className={styles.badges} wrap>
          <Status session={session} />
          <Flag session={session} />
          <ChildCounts session={session} />
          <Mode session={session} />
          {costUsd !== undefined && <span className="muted small">{formatUsd(costUsd)}</span>}
        </Row>
        <Row>{can('session:run') && !parent && <Actions session={session} />}</Row>
      </header>
      {live.refusal && !live.running && live.refusal !== session.exit?.reason && (
        <div className={styles.refusal}>
          <Notice tone="danger" title="The last request was not carried out">
            {live.refusal}
          </Notice>
        </div>
      )}
      <div className={styles.tabs}>
        <Tabs label="Views of the session" value={view} onChange={setChosen} options={views.map((value) => ({ value, label: value }))} />
      </div>
      <div className={styles.talk} inert={oneColumn && view !== 'Transcript'}>
        <Talk
          session={session}
          live={live}
          asking={Boolean(asking)}
          onDecide={view === 'Decision' ? undefined : () => setChosen('Decision')}
        />
      </div>
      <div className={styles.panel} role="tabpanel" aria-label={view} tabIndex={0} inert={view === 'Transcript'}>
        {asking && (
          <div className={styles.padded} hidden={view !== 'Decision'}>
            <DecisionCard
              url={sessionAt(url, sessionId)}
              decision={asking}
              evidence={shown.evidence}
              voting={shown.voting}
              busy={live.running}
            />
          </div>
        )}
        {view === 'Unknown effect' && (
          <div className={styles.padded}>
            <UnknownEffects session={session} />
          </div>
        )}
        {view === 'Other decisions' && (
          <div className={styles.padded}>
            {otherDecisions?.map(({ seq, title, state, askedBy }) => (
              <Notice key={seq} title={title ?? state} action={<LinkButton to="/inbox">Open the Inbox</LinkButton>}>
                {askedBy}
              </Notice>
            ))}
          </div>
        )}
        {view === 'Started' && <Started sessionId={sessionId} />}
        {view === 'Path' && <Path session={session} />}
        {view === 'Variables' && <Variables session={session} />}
        {view === 'Facts' && <Facts facts={session.facts ?? []} />}
        {view === 'Files' && <Files session={session} />}
        {view === 'Receipts' && (
          <div className={styles.padded}>
            {session.receipts?.map((receipt) => (
              <Receipt key={receipt.id} receipt={receipt} />
            ))}
          </div>
        )}
        {view === 'Feedback' && <Feedback session={session} />}
        {view === 'Details' && <Details session={session} subWorkflows={live.children} />}
      </div>
    </div>
  )
}

function Talk({ session, live, asking, onDecide }: Props & { asking: boolean; onDecide?: () => void }) {
  const { url, can } = useEnvironment()
  const { sessionId, status, decision } = session
  const [delivering, setDelivering] = useState(false)
  const fire = useFire()
  const outbox = useOutbox(sessionId, live, ({ text }) => fire(`${sessionAt(url, sessionId)}/reply`, { message: text }))
  const rows = [...live.rows, ...outbox.coming]
  const drives = can('session:run') && !session.parentSessionId
  const action =
    drives &&
    (status === 'awaiting_input' ? (
      <Button onClick={() => setDelivering(true)}>Deliver</Button>
    ) : (
      decision && onDecide && <Button onClick={onDecide}>Review</Button>
    ))
  return (
    <>
      <ReplayNotice session={session} />
      <Transcript rows={rows} live={live} running={outbox.working}>
        {!outbox.working && <Standing session={session} action={action} />}
      </Transcript>
      {drives && (asking || !isBlank(outbox.draft)) && <Composer outbox={outbox} placeholder="Ask the agent before you decide" />}
      {delivering && <Deliver session={session} onClose={() => setDelivering(false)} />}
    </>
  )
}
