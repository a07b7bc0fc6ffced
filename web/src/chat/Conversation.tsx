import { ListTree } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { envRoute, hasStatus, refresh, useAction, useEnvironment, type Schemas } from '../api'
import { attach, mention } from '../sessions/attachments'
import { Composer } from '../sessions/Composer'
import { Thumbs } from '../sessions/Feedback'
import { sessionAt, useFire } from '../sessions/fire'
import { randomId } from '../sessions/ids'
import { isConversation } from '../sessions/rows'
import { Mode, Standing } from '../sessions/Status'
import { Transcript } from '../sessions/Transcript'
import { useOutbox } from '../sessions/useOutbox'
import { useSession } from '../sessions/useSession'
import { Badge, Failure, LinkButton, Loading, shortCommit } from '../ui'
import styles from './Chat.module.css'
import { Downloads } from './Downloads'
import { nameOf } from './History'
import { Unavailable, Welcome } from './Welcome'

interface Props {
  /** The session, unless the chat is new. */
  id?: string
  offer: Schemas['ChatOffer']
  listed?: Schemas['Conversation']
  tools: ReactNode
}

function threadOf(session?: Schemas['SessionDetail']) {
  const payloads = session?.variables?.triggers?.value
  return Array.isArray(payloads) ? (payloads.at(-1) as { threadId?: string } | undefined)?.threadId : undefined
}

export function Conversation({ id, offer, listed, tools }: Props) {
  const { agent, environment, url, href } = useEnvironment()
  const [navigate, fire, live] = [useNavigate(), useFire(), useSession(id)]
  const session = live.data
  const [chosen, setChosen] = useState<string>()
  const [newThread, setNewThread] = useState(randomId)
  const [opened, setOpened] = useState<{ id: string; thread: string; workflow: string }>()
  const begun = opened?.id === id ? opened : undefined
  const workflow = id
    ? (session?.workflow ?? begun?.workflow)
    : (offer.workflows.find(({ slug }) => slug === chosen) ?? offer.workflows[0])?.slug
  const thread = id ? (begun?.thread ?? listed?.threadId ?? threadOf(session)) : newThread

  const outbox = useOutbox(
    id,
    live,
    async ({ text, files }) => {
      const attached = attach(files, offer.workflows.find(({ slug }) => slug === workflow)?.files ?? [], session?.variables)
      const receipt = await fire(`${url}/chat/${workflow ?? ''}`, { threadId: thread, text: mention(text, attached) }, attached)
      if (receipt.sessionId !== id) {
        setOpened({ id: receipt.sessionId, thread: thread ?? '', workflow: workflow ?? '' })
        setNewThread(randomId())
        await navigate(`${href}/chat/${encodeURIComponent(receipt.sessionId)}`)
      }
      return receipt
    },
    `${href}/chat`,
  )
  const stop = useAction(() => fire(`${sessionAt(url, id ?? '')}/cancel`))
  const input = useRef<HTMLTextAreaElement>(null)
  useEffect(() => {
    if (!id) input.current?.focus()
  }, [id])

  const status = session?.status
  useEffect(() => {
    if (status) void refresh(`${envRoute}/chats`)
  }, [status])

  const gone = hasStatus(live.error, 404)
  const content = () => {
    if (!id)
      return workflow ? (
        <Welcome
          offer={offer}
          workflow={workflow}
          onChoose={setChosen}
          onAttach={(file) => outbox.setDraft({ ...outbox.draft, files: [file] })}
        />
      ) : (
        <Unavailable />
      )
    if (live.error && (gone || !session)) return <Failure error={live.error} retry={live.refetch} />
    if (!session && !begun) return <Loading />
    const review = session?.decision && <LinkButton to={sessionAt(href, id)}>Review</LinkButton>
    return (
      <Transcript key={id} live={live} roomy rows={[...live.rows.filter(isConversation), ...outbox.coming]} running={outbox.working}>
        {session && !outbox.working && <Downloads id={id} />}
        {session && !outbox.working && !outbox.failure && <Standing session={session} action={review} />}
      </Transcript>
    )
  }
  return (
    <div className={styles.conversation} data-new={!id && Boolean(workflow)}>
      <header>
        {tools}
        <h1 className="truncate">{listed ? nameOf(listed) : id ? 'Chat' : 'New chat'}</h1>
        <span className={session?.mode === 'testing' ? undefined : styles.minor}>
          {session && <Mode session={session} />}
          {!id && workflow && environment.commit && <Badge tone="success">Production · {shortCommit(environment.commit)}</Badge>}
        </span>
        {session && !gone && <Thumbs session={session} />}
        {id && (
          <LinkButton variant="ghost" icon={ListTree} aria-label="Open the session" title="Open the session" to={sessionAt(href, id)} />
        )}
      </header>
      <div className={styles.content}>{content()}</div>
      {workflow && thread && !gone && (
        <Composer
          ref={input}
          outbox={outbox}
          attach={!session?.decision}
          placeholder={`Message ${agent.name}`}
          onStop={() => stop.mutate()}
        />
      )}
    </div>
  )
}
