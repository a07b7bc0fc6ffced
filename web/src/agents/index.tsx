import { Bot, Building2, Plus, SearchX } from 'lucide-react'
import { useState } from 'react'
import { useAccount, useAll, type Schemas } from '../api'
import { Button, Card, Empty, Loaded, Page, Row, SearchInput, Select } from '../ui'
import { AgentCard } from './AgentCard'
import styles from './Agents.module.css'
import { NewAgent } from './NewAgent'

// Each card asks for its agent's state, so not all are shown at once.
const cardsAtOnce = 24

function Gallery({ agents }: { agents: Schemas['Agent'][] }) {
  const projects = useAll('/projects', {}).data ?? []
  const [search, setSearch] = useState('')
  const [project, setProject] = useState('')
  const [limit, setLimit] = useState(cardsAtOnce)
  const found = agents.filter(
    (agent) => agent.name.toLowerCase().includes(search.trim().toLowerCase()) && (!project || agent.project === project),
  )
  const projectOf = (agent: Schemas['Agent']) =>
    projects.length > 1 ? projects.find(({ slug }) => slug === agent.project)?.name : undefined
  return (
    <>
      <Row wrap>
        <SearchInput label="Search agents" value={search} onChange={setSearch} />
        {projects.length > 1 && (
          <Select aria-label="Project" value={project} onChange={setProject}>
            <option value="">All projects</option>
            {projects.map(({ slug, name }) => (
              <option key={slug} value={slug}>
                {name}
              </option>
            ))}
          </Select>
        )}
      </Row>
      {found.length === 0 && <Empty icon={SearchX} title="No agent matches" />}
      <div className={styles.gallery}>
        {found.slice(0, limit).map((agent) => (
          <AgentCard key={agent.id} agent={agent} project={projectOf(agent)} />
        ))}
      </div>
      {found.length > limit && <Button onClick={() => setLimit(limit + cardsAtOnce)}>Show more</Button>}
    </>
  )
}

export default function Agents() {
  const { can } = useAccount()
  const [creating, setCreating] = useState(false)
  const agents = useAll('/agents', {}, { enabled: can('organization:read') })
  const create = can('agents:create') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New agent
    </Button>
  )
  if (!can('organization:read')) {
    return (
      <Empty icon={Building2} title="No organization is open">
        Choose one in the top bar, or ask for an invitation.
      </Empty>
    )
  }
  const none = (
    <Card flush>
      <Empty icon={Bot} title="No agents yet" action={create}>
        {create
          ? 'An agent holds one piece of automated work: its workflows, its environments and their settings. Start from a template.'
          : 'You do not have access to any agent. An administrator can add you to a group that has.'}
      </Empty>
    </Card>
  )
  return (
    <Page title="Agents" description="The agents and assistants that you have access to." actions={agents.data?.length !== 0 && create}>
      <Loaded query={agents}>{(all) => (all.length > 0 ? <Gallery agents={all} /> : none)}</Loaded>
      {creating && <NewAgent onClose={() => setCreating(false)} />}
    </Page>
  )
}
