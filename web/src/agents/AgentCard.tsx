import { GitBranch } from 'lucide-react'
import { Link } from 'react-router'
import { environmentUrl, envRoute, useAll, useGet, type Schemas } from '../api'
import { AgentAvatar, iconAddress } from '../shell/AgentAvatar'
import { DraftState } from '../shell/DraftState'
import { capitalize, count, slugify } from '../ui'
import styles from './Agents.module.css'

export function AgentCard({ agent: { slug, name, kind }, project }: { agent: Schemas['Agent']; project?: string }) {
  const environments = useAll('/agents/{slug}/environments', { path: { slug } }).data ?? []
  const main = environments.find((environment) => environment.default)
  const profile = useGet(`${envRoute}/profile`, { path: { slug, name: main?.name ?? '' } }, { enabled: !!main }).data
  return (
    <Link to={`/agents/${slug}`} className={styles.card}>
      <div className={styles.name}>
        <AgentAvatar name={name} size={36} icon={main && profile?.icon && iconAddress(environmentUrl(slug, main.name), profile.icon)} />
        <h2 className="truncate">{name}</h2>
        <span className="truncate">{[capitalize(kind), project, slug !== slugify(name) && slug].filter(Boolean).join(' · ')}</span>
      </div>
      <p>{profile?.description}</p>
      <div className={styles.state}>
        {main && (
          <>
            <DraftState environment={main} />
            <GitBranch />
            <span className="truncate">{environments.length > 1 ? count(environments.length, 'environment') : main.name}</span>
          </>
        )}
      </div>
    </Link>
  )
}
