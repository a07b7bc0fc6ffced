import { MessageCircleOff, Rocket } from 'lucide-react'
import { ConnectModel } from '../agent/ConnectModel'
import { useEnvironment, type Schemas } from '../api'
import { Samples } from '../sessions/FileInput'
import { Avatar, Empty, LinkButton, Select } from '../ui'
import styles from './Chat.module.css'

interface Props {
  offer: Schemas['ChatOffer']
  workflow: string
  onChoose: (workflow: string) => void
  onAttach: (file: File) => void
}

/** The agent as it is published, since that is who will answer. */
export function Welcome({ offer: { description, icon, workflows }, workflow, onChoose, onAttach }: Props) {
  const { agent, environment, url } = useEnvironment()
  return (
    <div className={styles.welcome}>
      <Avatar name={agent.name} size={64} src={icon && `${url}/icon?commit=${environment.commit ?? ''}`} />
      <h2>{agent.name}</h2>
      {description && <p>{description}</p>}
      {workflows.length > 1 && (
        <Select aria-label="Workflow" value={workflow} onChange={onChoose}>
          {workflows.map(({ slug, title = slug }) => (
            <option key={slug} value={slug}>
              {title}
            </option>
          ))}
        </Select>
      )}
      {Boolean(workflows.find(({ slug }) => slug === workflow)?.files.length) && <Samples onPick={onAttach} />}
      <ConnectModel />
    </div>
  )
}

export function Unavailable() {
  const { environment, href, can } = useEnvironment()
  const to = (page: string, label: string) => can('agent:write') && <LinkButton to={`${href}/${page}`}>{label}</LinkButton>
  return (
    <div className={styles.welcome}>
      {environment.commit ? (
        <Empty icon={MessageCircleOff} title="No published workflow takes chats" action={to('workflows', 'Open Workflows')}>
          One of its states needs the trigger <code>chat</code>. A change to the draft counts once it is published.
        </Empty>
      ) : (
        <Empty
          icon={Rocket}
          title={`${environment.name} has never been published`}
          action={to('environment/versioning', 'Open Versioning')}
        >
          Chats run the published version, so they can start after the first publish.
        </Empty>
      )}
    </div>
  )
}
