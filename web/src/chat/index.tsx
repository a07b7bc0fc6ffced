import { Clock, Lock, SquarePen } from 'lucide-react'
import { useState } from 'react'
import { useParams } from 'react-router'
import { envRoute, useEnvironment, useGet, useList } from '../api'
import { Dialog, Empty, IconButton, LinkButton, Loaded, useTitle } from '../ui'
import styles from './Chat.module.css'
import { Conversation } from './Conversation'
import { History } from './History'

export default function Chat() {
  const { can } = useEnvironment()
  useTitle('Chat')
  if (can('session:run')) return <Allowed />
  return (
    <Empty icon={Lock} title="You may not chat with this agent">
      To chat, you need the role Operator or a higher one on this agent.
    </Empty>
  )
}

function Allowed() {
  const { path, href } = useEnvironment()
  const id = useParams()['*']?.replace(/\/$/, '')
  const [browsing, setBrowsing] = useState(false)
  const offer = useGet(`${envRoute}/chat`, { path })
  const chats = useList(`${envRoute}/chats`, { path }, { poll: 10_000 })
  const tools = (
    <span className={styles.tools}>
      <IconButton icon={Clock} label="Earlier chats" onClick={() => setBrowsing(true)} />
      <LinkButton variant="ghost" icon={SquarePen} aria-label="New chat" to={`${href}/chat`} />
    </span>
  )
  return (
    <div className={styles.page}>
      <aside aria-label="Your chats">
        <LinkButton icon={SquarePen} to={`${href}/chat`}>
          New chat
        </LinkButton>
        <History chats={chats} />
      </aside>
      <Loaded query={offer}>
        {(data) => (
          <Conversation
            id={id === '' ? undefined : id}
            offer={data}
            listed={chats.data?.find(({ sessionId }) => sessionId === id)}
            tools={tools}
          />
        )}
      </Loaded>
      {browsing && (
        <Dialog title="Earlier chats" onClose={() => setBrowsing(false)}>
          <History chats={chats} onOpen={() => setBrowsing(false)} />
        </Dialog>
      )}
    </div>
  )
}
