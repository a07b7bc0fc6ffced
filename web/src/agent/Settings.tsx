import { Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Link, useNavigate } from 'react-router'
import { ProjectField } from '../agents/ProjectField'
import { api, body, environmentHref, useEnvironment } from '../api'
import { Button, Columns, confirm, Copyable, Field, FormCard, Page, TextField, unguarded } from '../ui'
import { Environments } from './Environments'

function AgentSection() {
  const { agent, environment, can } = useEnvironment()
  const navigate = useNavigate()
  const [name, setName] = useState(agent.name)
  const [project, setProject] = useState(agent.project)
  const params = { path: { slug: agent.slug } }

  const save = async () => {
    const changed = await body(api.PATCH('/agents/{slug}', { params, body: { name, project } }))
    setName(changed.name)
    await navigate(`${environmentHref(changed.slug, environment.name)}/settings`, { replace: true, ...unguarded })
  }
  const remove = () =>
    confirm({
      title: `Delete ${agent.name}?`,
      text: 'All its environments are deleted too, with their versions, drafts, Storage and sessions. This cannot be undone.',
      action: 'Delete agent',
      danger: true,
      typed: agent.slug,
      done: `Deleted ${agent.name}`,
      run: async () => {
        await api.DELETE('/agents/{slug}', { params })
        await navigate('/', unguarded)
      },
    })
  const footer = (
    <p>
      Who can open it is set in <Link to="/settings/groups">Groups</Link>.
    </p>
  )
  return (
    <FormCard
      title="Agent"
      footer={footer}
      actions={
        can('agent:delete') && (
          <Button icon={Trash2} onClick={() => void remove()}>
            Delete agent
          </Button>
        )
      }
      dirty={name !== agent.name || project !== agent.project}
      onSubmit={can('agent:write') ? save : undefined}
    >
      <Columns>
        <TextField
          label="Name"
          hint="A new name gives the agent new URLs. Webhooks keep theirs."
          required
          maxLength={100}
          readOnly={!can('agent:write')}
          value={name}
          onChange={setName}
        />
        {can('agent:write') && <ProjectField value={project} onChange={setProject} />}
      </Columns>
      <Field label="Git repository" hint="Clone it with an API key as the password. A push is a publish.">
        {() => <Copyable label="the git URL" text={location.origin + agent.gitPath} />}
      </Field>
    </FormCard>
  )
}

export default function AgentSettings() {
  return (
    <Page title="Agent Settings" description="These settings apply to all of the agent’s environments.">
      <AgentSection key={useEnvironment().agent.slug} />
      <Environments />
    </Page>
  )
}
