import { ChevronRight, Inbox as InboxIcon } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'react-router'
import { environmentHref, environmentUrl, type Schemas } from '../api'
import { DecisionCard } from '../sessions/DecisionCard'
import { sessionAt } from '../sessions/fire'
import { Avatar, Badge, Button, Empty, Loaded, Page, Time } from '../ui'
import { aboutValues } from './about'
import styles from './Inbox.module.css'
import { useInbox, useWaitingReleases } from './InboxLink'
import { Releases } from './Releases'

type Waiting = Schemas['Waiting']

const keyOf = ({ agent, environment, sessionId, decision }: Waiting) => [agent, environment, sessionId, decision.seq].join('/')

export default function Inbox() {
  const inbox = useInbox()
  const hasReleases = Boolean(useWaitingReleases().data?.length)
  return (
    <Page title="Inbox" description="The decisions and releases that wait for you, in all agents." width="narrow">
      <Releases />
      <Loaded query={inbox}>
        {(items) =>
          items.length === 0 ? (
            !hasReleases && (
              <Empty icon={InboxIcon} title="Nothing waits for you">
                A session appears here when it needs a decision that you may make.
              </Empty>
            )
          ) : (
            <ul className={styles.list} aria-label="Decisions">
              {items.map((item) => (
                <Item key={keyOf(item)} item={item} alone={items.length === 1} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {inbox.more && (
        <Button variant="ghost" busy={inbox.loadingMore} onClick={inbox.more}>
          Show more
        </Button>
      )}
    </Page>
  )
}

function Item({ item, alone }: { item: Waiting; alone: boolean }) {
  const { agent, agentName, environment, sessionId, workflow, mode, decision, evidence, voting } = item
  const title = [item.title, decision.askedBy].filter(Boolean).join(' · ') || undefined
  const question = decision.title ?? decision.state
  const about = aboutValues(decision.call?.args ?? decision.frozen) || (decision.filledIn ? decision.instructions : !title && sessionId)
  const [open, setOpen] = useState(alone)
  return (
    <li>
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Avatar name={agentName} size={28} square />
        <span>
          <strong className="truncate">{title ?? question}</strong>
          {about && <small className="truncate">{about}</small>}
          <small className="truncate">
            {agentName} · {environment} · {title ? question : workflow}
          </small>
        </span>
        <span className={styles.when}>
          <span>
            {decision.dueAt && 'Due '}
            <Time at={decision.dueAt ?? decision.createdAt} />
          </span>
          {decision.quorum && (
            <Badge>
              {decision.quorum - voting.needed} of {decision.quorum} votes
            </Badge>
          )}
          {mode === 'testing' && <Badge tone="warning">Testing</Badge>}
        </span>
        <ChevronRight />
      </button>
      {open && (
        <div className={styles.question}>
          <DecisionCard
            url={sessionAt(environmentUrl(agent, environment), sessionId)}
            decision={decision}
            evidence={evidence}
            voting={voting}
          />
          <Link to={sessionAt(environmentHref(agent, environment), sessionId)}>Read the conversation, or ask the agent</Link>
        </div>
      )}
    </li>
  )
}
