import { Bot, Plus, Users, X } from 'lucide-react'
import { useState } from 'react'
import { useNavigate, useParams } from 'react-router'
import { api, mayOn, useAction, useAll, type Schemas } from '../api'
import { NotFound } from '../shell/Crash'
import { Button, capitalize, Card, confirm, Empty, FormDialog, IconButton, Loaded, Select, SelectField, Table } from '../ui'
import { builtIn, roles, useGroups, useMayManage } from './access'
import { GroupDialog } from './Groups'
import { Person } from './Members'

interface Props {
  group: Schemas['GroupDetail']
}

function GroupMembers({ group }: Props) {
  const mayManage = useMayManage()
  const { data: all, error, refetch } = useAll('/members', {})
  const [added, setAdded] = useState<string>()
  const params = (member: string) => ({ params: { path: { group: group.slug, member } } })
  const outside = all?.filter((member) => !group.members.includes(member.email) && mayManage(group.slug, ...member.groups)) ?? []
  const remove = ({ id, email }: Schemas['Member']) =>
    confirm({
      title: `Take ${email} out of ${group.name}?`,
      text: 'They lose what the group gives at once.',
      action: 'Take out',
      danger: true,
      run: () => api.DELETE('/groups/{group}/members/{member}', params(id)),
    })
  const add = outside.length > 0 && (
    <Button icon={Plus} onClick={() => setAdded(outside[0]?.id)}>
      Add member
    </Button>
  )
  return (
    <Card title="Members" actions={add} flush>
      <Table
        label="The group's members"
        rows={{ data: all?.filter(({ email }) => group.members.includes(email)), error, refetch }}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Member', cell: (member) => <Person member={member} /> },
          {
            header: '',
            cell: (row) =>
              mayManage(group.slug, ...row.groups) && (
                <IconButton size="small" icon={X} label={`Take ${row.email} out`} onClick={() => void remove(row)} />
              ),
          },
        ]}
        empty={<Empty icon={Users} title="Nobody is in this group" />}
      />
      {added && (
        <FormDialog
          title={`Add to ${group.name}`}
          submit="Add"
          onSubmit={() => api.PUT('/groups/{group}/members/{member}', params(added))}
          onClose={() => setAdded(undefined)}
        >
          <SelectField label="Member" value={added} onChange={setAdded}>
            {outside.map(({ id, email }) => (
              <option key={id} value={id}>
                {email}
              </option>
            ))}
          </SelectField>
        </FormDialog>
      )}
    </Card>
  )
}

function GroupRoles({ group }: Props) {
  const { data: agents, error, refetch } = useAll('/agents', {})
  const grant = useAction(
    ({ slug, role }: { slug: string; role: string }) => {
      const params = { path: { slug, group: group.slug } }
      const known = roles.find((other) => other === role)
      return known
        ? api.PUT('/agents/{slug}/groups/{group}', { params, body: { role: known } })
        : api.DELETE('/agents/{slug}/groups/{group}', { params })
    },
    { done: 'Changed the role' },
  )
  const role = (agent: Schemas['Agent']) => {
    const { slug, name } = agent
    const held = grant.isPending && grant.variables.slug === slug ? grant.variables.role : (group.roles[slug] ?? '')
    if (!mayOn(agent, 'agent:share')) return capitalize(held)
    return (
      <Select aria-label={`Role on ${name}`} value={held} onChange={(role) => grant.mutate({ slug, role })}>
        <option value="">No role</option>
        {roles.map((role) => (
          <option key={role} value={role}>
            {capitalize(role)}
          </option>
        ))}
      </Select>
    )
  }
  return (
    <Card title="Roles on agents" description="An agent's Administrator gives a group its role there, changes it and takes it away." flush>
      <Table
        label="Roles on agents"
        rows={{ data: agents?.filter((agent) => group.roles[agent.slug] ?? mayOn(agent, 'agent:share')), error, refetch }}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Agent', cell: ({ name }) => name },
          { header: 'Role', fit: true, cell: role },
        ]}
        empty={<Empty icon={Bot} title="No role on an agent that you can open" />}
      />
    </Card>
  )
}

function Detail({ group }: Props) {
  const navigate = useNavigate()
  const mayManage = useMayManage()
  const [editing, setEditing] = useState(false)
  const remove = () =>
    confirm({
      title: `Delete ${group.name}?`,
      text: 'Its members lose the roles that it gives.',
      action: 'Delete group',
      danger: true,
      run: async () => {
        await api.DELETE('/groups/{group}', { params: { path: { group: group.slug } } })
        await navigate('/settings/groups')
      },
    })
  const actions = !group.builtIn && mayManage() && (
    <>
      <Button onClick={() => void remove()}>Delete</Button>
      <Button onClick={() => setEditing(true)}>Edit</Button>
    </>
  )
  return (
    <>
      <Card
        title={group.name}
        description={
          builtIn[group.slug] ?? (group.createAgents ? 'A custom group, whose members may also create agents.' : 'A custom group.')
        }
        actions={actions}
      />
      <GroupMembers group={group} />
      {!group.builtIn && <GroupRoles group={group} />}
      {editing && <GroupDialog edited={group} onClose={() => setEditing(false)} />}
    </>
  )
}

export function Group() {
  const slug = useParams().group
  return (
    <Loaded query={useGroups()}>
      {(groups) => {
        const group = groups.find((other) => other.slug === slug)
        return group ? <Detail group={group} /> : <NotFound />
      }}
    </Loaded>
  )
}
