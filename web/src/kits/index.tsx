import { Lock, Package, Plus } from 'lucide-react'
import { useState } from 'react'
import { Route, Routes, useNavigate } from 'react-router'
import { ProjectField } from '../agents/ProjectField'
import { api, body, useAccount, useAll, useList } from '../api'
import { SnapshotState } from '../sandbox/Snapshots'
import { Avatar, Badge, Button, Card, count, Empty, FormDialog, Page, Row, Table, TextField, Time, Titled, whyTaken } from '../ui'
import type { Kit } from './kit'
import { KitPage } from './KitPage'

function NewKit({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate()
  const [name, setName] = useState('')
  const [project, setProject] = useState<string>()
  const taken = whyTaken(name, useAll('/kits', {}).data)
  const create = async () => navigate(`/kits/${(await body(api.POST('/kits', { body: { name, project } }))).slug}`)
  return (
    <FormDialog title="New kit" submit="Create kit" disabled={Boolean(taken)} onSubmit={create} onClose={onClose}>
      <TextField label="Name" required maxLength={100} placeholder="Support tools" error={taken} value={name} onChange={setName} />
      <ProjectField value={project} onChange={setProject} />
    </FormDialog>
  )
}

const contents = ({ tools, variables }: Kit) =>
  `${count(Object.keys(tools.servers ?? {}).length, 'MCP server')} · ${count(Object.keys(variables).length, 'variable')}`

function sandboxOf({ sandbox }: Kit) {
  if (!sandbox) return <span className="muted">None</span>
  return sandbox.snapshot ? <SnapshotState snapshot={sandbox.snapshot} /> : <Badge>Not baked</Badge>
}

function KitList() {
  const projects = useAll('/projects', {}).data ?? []
  const projectColumn = { header: 'Project', minor: true, cell: (kit: Kit) => projects.find(({ slug }) => slug === kit.project)?.name }
  const [creating, setCreating] = useState(false)
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New kit
    </Button>
  )
  return (
    <Page title="Kits" description="Tools, knowledge, variables and a sandbox, set up once for many agents." actions={create}>
      <Card flush>
        <Table
          label="Kits"
          rows={useList('/kits', {})}
          rowKey={({ id }) => id}
          rowHref={({ slug }) => `/kits/${slug}`}
          columns={[
            {
              header: 'Kit',
              cell: (kit) => (
                <Row gap={3}>
                  <Avatar name={kit.name} size={28} square />
                  <Titled title={kit.name}>{contents(kit)}</Titled>
                </Row>
              ),
            },
            ...(projects.length > 1 ? [projectColumn] : []),
            { header: 'Sandbox', minor: true, cell: sandboxOf },
            { header: 'Linked to', cell: ({ links }) => count(links.length, 'environment') },
            { header: 'Changed', fit: true, minor: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          ]}
          empty={
            <Empty icon={Package} title="No kits yet">
              With a kit, a shared key or handbook is changed in one place, and every linked agent has the change.
            </Empty>
          }
        />
      </Card>
      {creating && <NewKit onClose={() => setCreating(false)} />}
    </Page>
  )
}

export default function Kits() {
  if (!useAccount().can('kits:manage')) {
    return (
      <Empty icon={Lock} title="Kits are for the organization's maintainers">
        A kit holds secrets that many agents share. An administrator can add you to that group.
      </Empty>
    )
  }
  return (
    <Routes>
      <Route index Component={KitList} />
      <Route path=":kit/*" Component={KitPage} />
    </Routes>
  )
}
