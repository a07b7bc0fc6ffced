import { Plus, Trash2, Workflow } from 'lucide-react'
import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, envRoute, useAll, useEnvironment, useGet, type Schemas } from '../api'
import { Badge, Button, Card, confirm, count, Empty, FormDialog, Menu, MenuItem, Page, Row, slugify, Table, TextField, Titled } from '../ui'
import { folderOf, newWorkflow, specFile, tally } from './files'
import { freeSlug } from './yaml/states'

type Summary = Schemas['WorkflowSummary']

function Status({ workflow: { disabled, errors, warnings }, pending }: { workflow: Summary; pending?: boolean }) {
  return (
    <Row>
      {pending !== undefined && (
        <Badge dot tone={pending ? 'warning' : 'success'}>
          {pending ? 'Unpublished changes' : 'Published'}
        </Badge>
      )}
      {disabled && <Badge>Disabled</Badge>}
      {errors + warnings > 0 && <Badge tone={errors > 0 ? 'danger' : 'warning'}>{tally(errors, warnings)}</Badge>}
    </Row>
  )
}

export function WorkflowsPage() {
  const { path, href, can } = useEnvironment()
  const workflows = useAll(`${envRoute}/workflows`, { path })
  const changes = useGet(`${envRoute}/changes`, { path }).data?.items
  const [creating, setCreating] = useState(false)
  const create = can('agent:write') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New workflow
    </Button>
  )
  const remove = ({ slug }: Summary) =>
    confirm({
      title: `Delete ${slug}?`,
      text: 'It is removed from the draft, with its hooks and cases. Production runs it until you publish.',
      action: 'Delete',
      danger: true,
      done: `Deleted ${slug} from the draft.`,
      run: async () => {
        const files: Schemas['Edit'][] = []
        let cursor: string | undefined
        do {
          const page = await body(api.GET(`${envRoute}/files`, { params: { path, query: { folder: folderOf(slug), cursor } } }))
          files.push(...page.items.map((file) => ({ path: file.path, delete: true, ifMatch: file.hash })))
          cursor = page.next
        } while (cursor)
        await api.POST(`${envRoute}/files`, { params: { path }, body: { files } })
      },
    })
  return (
    <Page title="Workflows" description="The state machines that this agent runs in. Edits go to the draft." actions={create}>
      <Card flush>
        <Table
          label="Workflows"
          rows={workflows}
          rowKey={({ slug }) => slug}
          rowHref={({ slug }) => `${href}/workflows/${encodeURIComponent(slug)}`}
          columns={[
            { header: 'Workflow', cell: ({ slug, title }) => <Titled title={title ?? slug}>{title && slug}</Titled> },
            { header: 'Triggers', minor: true, cell: ({ triggers }) => triggers.join(', ') },
            { header: 'Size', minor: true, fit: true, cell: ({ states }) => count(states, 'state') },
            {
              header: 'Status',
              fit: true,
              cell: (w) => <Status workflow={w} pending={changes?.some((change) => change.path.startsWith(folderOf(w.slug)))} />,
            },
            can('agent:write') && {
              header: '',
              cell: (workflow) => (
                <Menu label={`Actions for ${workflow.slug}`}>
                  <MenuItem icon={Trash2} danger onSelect={() => remove(workflow)}>
                    Delete
                  </MenuItem>
                </Menu>
              ),
            },
          ]}
          empty={
            <Empty icon={Workflow} title="No workflows yet">
              A workflow says which states the agent passes through, and what it may do in each.
            </Empty>
          }
        />
      </Card>
      {creating && <NewWorkflowDialog taken={workflows.data?.map(({ slug }) => slug) ?? []} onClose={() => setCreating(false)} />}
    </Page>
  )
}

function NewWorkflowDialog({ taken, onClose }: { taken: string[]; onClose: () => void }) {
  const { path, href } = useEnvironment()
  const navigate = useNavigate()
  const [title, setTitle] = useState('')
  const [typed, setTyped] = useState<string>()
  // A title in another script gives no slug of its own.
  const slug = slugify(typed ?? title) || freeSlug(taken, 'workflow')
  const create = async () => {
    const files = [{ path: folderOf(slug) + specFile, content: newWorkflow(title.trim()), ifNoneMatch: '*' }]
    await api.POST(`${envRoute}/files`, { params: { path }, body: { files } })
    await navigate(`${href}/workflows/${slug}`)
  }
  const error = title && taken.includes(slug) ? `There is a workflow named ${slug} already.` : undefined
  return (
    <FormDialog title="New workflow" submit="Create" disabled={Boolean(error)} onSubmit={create} onClose={onClose}>
      <TextField required label="Title" maxLength={100} value={title} onChange={setTitle} />
      <TextField
        mono
        label="Slug"
        hint="It names the workflow in commands and addresses, with a to z, digits and hyphens."
        maxLength={60}
        value={typed ?? (title && slug)}
        onChange={setTyped}
        error={error}
      />
    </FormDialog>
  )
}
