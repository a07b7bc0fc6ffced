import { Pencil, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, environmentHref, envRoute, refresh, useEnvironment, type Schemas } from '../api'
import { useGated } from '../gate/useGated'
import { statusNames } from '../shell/AgentMenus'
import { DraftState } from '../shell/DraftState'
import { Badge, Card, confirm, FormDialog, IconButton, Row, SelectField, Table, TextField, Titled, toast } from '../ui'

type Environment = Schemas['Environment']

const tones = { provisioning: 'accent', ready: 'neutral', failed: 'danger' } as const

function EnvironmentEditor({ edited, onClose }: { edited: Environment; onClose: () => void }) {
  const { agent, environment, environments } = useEnvironment()
  const navigate = useNavigate()
  const gated = useGated()
  const [name, setName] = useState(edited.name)
  const [branch, setBranch] = useState(edited.branch)
  const [parent, setParent] = useState(edited.parent ?? '')
  const save = async () => {
    const params = { path: { slug: agent.slug, name: edited.name } }
    const changed = await gated(params.path, body(api.PATCH(envRoute, { params, body: { name, branch, parent: parent || null } })))
    if (!changed) return
    toast('Saved')
    if (edited.id !== environment.id) return
    void refresh('/agents/{slug}/environments')
    await navigate(`${environmentHref(agent.slug, changed.name)}/settings`, { replace: true })
  }
  return (
    <FormDialog title={`Edit ${edited.name}`} submit="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Name" required maxLength={100} value={name} onChange={setName} />
      <TextField
        label="Branch"
        hint="The draft starts again from another branch, so it must have no pending changes."
        mono
        required
        value={branch}
        onChange={setBranch}
      />
      <SelectField
        label="Parent environment"
        hint="It inherits connections and credentials from its parent, and is promoted into it."
        value={parent}
        onChange={setParent}
      >
        <option value="">None</option>
        {environments.map(
          (other) =>
            other.id !== edited.id && (
              <option key={other.id} value={other.name}>
                {other.name}
              </option>
            ),
        )}
      </SelectField>
    </FormDialog>
  )
}

export function Environments() {
  const { agent, environment, environments, can } = useEnvironment()
  const navigate = useNavigate()
  const [edited, setEdited] = useState<Environment>()
  const remove = ({ id, name }: Environment) =>
    confirm({
      title: `Delete ${name}?`,
      text: 'Its triggers are taken down, and its draft, versions, Storage and sessions are removed. This cannot be undone.',
      action: 'Delete environment',
      danger: true,
      typed: name,
      done: `Deleted ${name}`,
      run: async () => {
        await api.DELETE(envRoute, { params: { path: { slug: agent.slug, name } } })
        const main = environments.find((other) => other.default)
        if (id === environment.id && main) await navigate(`${environmentHref(agent.slug, main.name)}/settings`, { replace: true })
      },
    })
  const title = (row: Environment) => (
    <>
      {row.name} {row.default && <Badge>Default</Badge>}
    </>
  )
  return (
    <Card title="Environments" description="Each is a branch with its own draft, versions, sessions and Storage." flush>
      <Table
        label="Environments"
        rows={environments}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Name', cell: (row) => <Titled title={title(row)}>{row.reason}</Titled> },
          { header: 'Branch', minor: true, cell: ({ branch }) => <code>{branch}</code> },
          { header: 'Parent', cell: ({ parent }) => parent ?? <span className="muted">None</span> },
          { header: 'Status', cell: ({ status }) => <Badge tone={tones[status]}>{statusNames[status]}</Badge> },
          { header: 'Draft', minor: true, cell: (row) => <DraftState environment={row} /> },
          can('agent:write') && {
            header: '',
            cell: (row) => (
              <Row gap={1}>
                {can('agent:delete') && !row.default && (
                  <IconButton size="small" icon={Trash2} label={`Delete ${row.name}`} onClick={() => void remove(row)} />
                )}
                <IconButton size="small" icon={Pencil} label={`Edit ${row.name}`} onClick={() => setEdited(row)} />
              </Row>
            ),
          },
        ]}
      />
      {edited && <EnvironmentEditor edited={edited} onClose={() => setEdited(undefined)} />}
    </Card>
  )
}
