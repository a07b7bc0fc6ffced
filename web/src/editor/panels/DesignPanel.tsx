import { Sparkles, SquarePen, X } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { envRoute, hasStatus, refresh, refreshPendingChanges, useAccount, useAction, useEnvironment } from '../../api'
import { Composer } from '../../sessions/Composer'
import { sessionAt, useFire } from '../../sessions/fire'
import { isConversation } from '../../sessions/rows'
import { Standing } from '../../sessions/Status'
import { Transcript } from '../../sessions/Transcript'
import { useOutbox } from '../../sessions/useOutbox'
import { useSession } from '../../sessions/useSession'
import { Empty, IconButton, Loaded } from '../../ui'
import type { Workflow } from '../useWorkflow'
import styles from './panels.module.css'

const designWorkflow = 'archmax-design'
const writingTools = ['write_draft', 'edit_draft', 'delete_draft']
const openings = [
  'Explain what this workflow does',
  'Where could it do harm without a person’s approval?',
  'Write a case for a path that has none',
]

/** This browser remembers each member's last conversation about a workflow. */
function useConversation(slug: string) {
  const key = `design ${useAccount().account.id} ${useEnvironment().environment.id} ${slug}`
  const [id, setId] = useState(() => localStorage.getItem(key) ?? undefined)
  const live = useSession(id)
  if (id && hasStatus(live.error, 404)) setId(undefined)
  useEffect(() => (id ? localStorage.setItem(key, id) : localStorage.removeItem(key)), [key, id])
  return { id, setId, live }
}

export function DesignPanel({ workflow: { slug, unsaved }, open, onClose }: { workflow: Workflow; open: boolean; onClose: () => void }) {
  const { url } = useEnvironment()
  const { id, setId, live } = useConversation(slug)
  const fire = useFire()
  const stop = useAction(() => fire(`${sessionAt(url, id ?? '')}/cancel`))
  const outbox = useOutbox(id, live, async ({ text }) => {
    const receipt = await fire(`${url}/sessions`, {
      workflow: designWorkflow,
      mode: 'testing',
      sessionId: id,
      message: text,
      variables: { open: slug },
    })
    setId(receipt.sessionId)
    return receipt
  })

  const writes = live.rows.filter((row) => row.kind === 'call' && row.status === 'completed' && writingTools.includes(row.tool)).length
  useEffect(() => {
    if (writes > 0) void Promise.all([refresh(`${envRoute}/files`), refreshPendingChanges()])
  }, [writes])
  const input = useRef<HTMLTextAreaElement>(null)
  useEffect(() => {
    if (open) input.current?.focus()
  }, [open, id])

  const suggest = (text: string) => {
    outbox.setDraft({ text, files: [] })
    input.current?.focus()
  }
  return (
    <div className={styles.talk}>
      <div className={styles.bar}>
        <h2>Design agent</h2>
        {id && (
          <IconButton size="small" icon={SquarePen} label="New conversation" disabled={outbox.working} onClick={() => setId(undefined)} />
        )}
        <IconButton size="small" icon={X} label="Close the design agent" onClick={onClose} />
      </div>
      <div className={styles.fill}>
        {id ? (
          <Loaded query={live}>
            {(session) => (
              <Transcript key={id} live={live} rows={[...live.rows.filter(isConversation), ...outbox.coming]} running={outbox.working}>
                {!outbox.working && <Standing session={session} />}
              </Transcript>
            )}
          </Loaded>
        ) : (
          <div className={styles.welcome}>
            <Empty icon={Sparkles} title="Say what should change">
              It edits the draft as you, validates it and runs cases. It cannot publish.
            </Empty>
            {openings.map((text) => (
              <button key={text} type="button" onClick={() => suggest(text)}>
                {text}
              </button>
            ))}
          </div>
        )}
      </div>
      {unsaved.length > 0 && <p className={styles.aside}>It does not see your unsaved edits.</p>}
      <Composer ref={input} outbox={outbox} placeholder="Describe a change" onStop={() => stop.mutate()} />
    </div>
  )
}
