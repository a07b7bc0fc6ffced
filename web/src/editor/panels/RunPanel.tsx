import { ListTree, RotateCcw } from 'lucide-react'
import { useState } from 'react'
import { useAction, useEnvironment, type Schemas } from '../../api'
import { Composer } from '../../sessions/Composer'
import { DecisionCard } from '../../sessions/DecisionCard'
import { Deliver } from '../../sessions/Deliver'
import { sessionAt, useFire } from '../../sessions/fire'
import { Standing, Status } from '../../sessions/Status'
import { Transcript } from '../../sessions/Transcript'
import { useOutbox } from '../../sessions/useOutbox'
import { Button, formatUsd, LinkButton, Loaded } from '../../ui'
import type { Workflow } from '../useWorkflow'
import styles from './panels.module.css'
import { RunForm } from './RunForm'
import type { Run } from './useRun'

interface Props {
  workflow: Workflow
  run: Run
}

/** The form stays behind a session, so that the next run has the same inputs. */
export function RunPanel({ workflow, run }: Props) {
  const { href } = useEnvironment()
  const { started, setStarted, live } = run
  const cost = live.data?.usage?.costUsd
  return (
    <>
      <div hidden={Boolean(started)}>
        <RunForm workflow={workflow} onStarted={setStarted} />
      </div>
      {started && (
        <div className={styles.talk}>
          <div className={styles.bar}>
            {live.data && <Status session={live.data} />}
            <span className="muted small">{cost !== undefined && formatUsd(cost)}</span>
            <LinkButton size="small" variant="ghost" icon={ListTree} to={sessionAt(href, started.id)}>
              Open the session
            </LinkButton>
            <Button size="small" variant="ghost" icon={RotateCcw} onClick={() => setStarted(undefined)}>
              New run
            </Button>
          </div>
          <Loaded query={live}>{(session) => <Talk key={started.id} {...{ workflow, run, session }} />}</Loaded>
        </div>
      )}
    </>
  )
}

function Talk({ workflow: { slug, save, unsaved }, run: { live, started }, session }: Props & { session: Schemas['SessionDetail'] }) {
  const { url } = useEnvironment()
  const { sessionId, decision, status } = session
  const [delivering, setDelivering] = useState(false)
  const fire = useFire()
  const stop = useAction(() => fire(`${sessionAt(url, sessionId)}/cancel`))
  const outbox = useOutbox(sessionId, live, async ({ text }) => {
    await save.mutateAsync()
    return fire(`${url}/sessions`, { workflow: slug, mode: 'testing', sessionId, trigger: started?.trigger, message: text })
  })
  const deliver = status === 'awaiting_input' && <Button onClick={() => setDelivering(true)}>Deliver</Button>
  return (
    <>
      <Transcript live={live} rows={[...live.rows, ...outbox.coming]} running={outbox.working}>
        {decision ? (
          <div className={styles.decision}>
            <DecisionCard url={sessionAt(url, sessionId)} decision={decision} evidence={session.evidence} voting={session.voting} />
          </div>
        ) : (
          !outbox.working && <Standing session={session} action={deliver} />
        )}
      </Transcript>
      {!decision && !deliver && (
        <Composer
          outbox={outbox}
          placeholder={unsaved.length > 0 ? 'Save, and go on with this run' : 'Go on with this run'}
          onStop={() => stop.mutate()}
        />
      )}
      {delivering && <Deliver session={session} onClose={() => setDelivering(false)} />}
    </>
  )
}
