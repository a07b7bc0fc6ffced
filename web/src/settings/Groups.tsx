import { Plus } from 'lucide-react'
import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, refresh, useAccount, useAll, type Schemas } from '../api'
import { Badge, Button, capitalize, Card, Checkbox, count, FormDialog, Table, TextField, Titled } from '../ui'
import { builtIn, useGroups } from './access'

export function GroupDialog({ edited, onClose }: { edited?: Schemas['Group']; onClose: () => void }) {
  const navigate = useNavigate()
  const [name, setName] = useState(edited?.name ?? '')
  const [createAgents, setCreateAgents] = useState(edited?.createAgents ?? false)
  const save = async () => {
    if (edited) return api.PATCH('/groups/{group}', { params: { path: { group: edited.slug } }, body: { name, createAgents } })
    const { slug } = await body(api.POST('/groups', { body: { name, createAgents } }))
    await refresh('/groups')
    return navigate(`/settings/groups/${slug}`)
  }
  return (
    <FormDialog
      title={edited ? `Edit ${edited.name}` : 'New group'}
      submit={edited ? 'Save' : 'Create group'}
      onSubmit={save}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} value={name} onChange={setName} />
      <Checkbox
        label="Create agents"
        hint="Its members may create agents, and administer those that they create."
        checked={createAgents}
        onChange={setCreateAgents}
      />
    </FormDialog>
  )
}

export function Groups() {
  const { can } = useAccount()
  const agents = useAll('/agents', {}).data ?? []
  const [creating, setCreating] = useState(false)
  const summary = ({ slug, roles, createAgents }: Schemas['GroupDetail']) => {
    const held = agents.filter((agent) => roles[agent.slug]).map((agent) => `${capitalize(roles[agent.slug] ?? '')} of ${agent.name}`)
    return builtIn[slug] ?? ([...held, ...(createAgents ? ['Create agents'] : [])].join(' · ') || 'No role on an agent that you can open.')
  }
  const title = (group: Schemas['Group']) => (
    <>
      {group.name} {group.builtIn && <Badge>Built-in</Badge>}
    </>
  )
  const create = can('organization:manage') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New group
    </Button>
  )
  return (
    <Card title="Groups" description="On each agent, a member has the highest role that any of their groups gives." actions={create} flush>
      <Table
        label="Groups"
        rows={useGroups()}
        rowKey={({ id }) => id}
        rowHref={({ slug }) => `/settings/groups/${slug}`}
        columns={[
          { header: 'Group', cell: (group) => <Titled title={title(group)}>{summary(group)}</Titled> },
          {
            header: 'Size',
            fit: true,
            align: 'end',
            cell: ({ members }) => <span className="muted">{count(members.length, 'member')}</span>,
          },
        ]}
      />
      {creating && <GroupDialog onClose={() => setCreating(false)} />}
    </Card>
  )
}
