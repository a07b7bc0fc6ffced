import { NavLink } from 'react-router'
import { useEnvironment, type List, type Schemas } from '../api'
import { withoutMentions } from '../sessions/attachments'
import { isOpen, statuses, titleOf } from '../sessions/Status'
import { Button, Loaded, Time } from '../ui'
import styles from './Chat.module.css'

type Chat = Schemas['Conversation']

export function nameOf(chat: Chat) {
  const { text, files } = withoutMentions(chat.opening)
  return titleOf(chat) ?? (text || files.join())
}

export function History({ chats, onOpen }: { chats: List<Chat>; onOpen?: () => void }) {
  const { href } = useEnvironment()
  return (
    <Loaded query={chats}>
      {(all) => (
        <nav className={styles.history} aria-label="Earlier chats">
          {all.length === 0 && !chats.more && <p>Your chats will be listed here.</p>}
          {all.map((chat) => (
            <NavLink key={chat.sessionId} to={`${href}/chat/${encodeURIComponent(chat.sessionId)}`} onClick={onOpen}>
              <span className="truncate">{nameOf(chat)}</span>
              <small>
                <Time at={chat.updatedAt} />
                {isOpen(chat) && <b> · {statuses[chat.status]?.[1]}</b>}
              </small>
            </NavLink>
          ))}
          {chats.more && (
            <Button variant="ghost" busy={chats.loadingMore} onClick={chats.more}>
              Show more
            </Button>
          )}
        </nav>
      )}
    </Loaded>
  )
}
