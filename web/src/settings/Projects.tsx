import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { api, useAccount, useAll, useGet, type Schemas } from '../api'
import { Badge, Button, Card, confirm, firstOfMonth, formatUsd, IconButton, NameDialog, Row, Table } from '../ui'

type Project = Schemas['Project']

export function Projects() {
  const mayManage = useAccount().can('organization:manage')
  const projects = useAll('/projects', {})
  const agents = useAll('/agents', {}).data
  const spend = useGet('/spend', { query: { by: 'project', from: firstOfMonth() } }).data?.items
  const [edited, setEdited] = useState<Partial<Project>>()
  const save = (name: string) =>
    edited?.slug
      ? api.PATCH('/projects/{project}', { params: { path: { project: edited.slug } }, body: { name } })
      : api.POST('/projects', { body: { name } })
  const remove = ({ slug, name }: Project) =>
    confirm({
      title: `Delete ${name}?`,
      text: 'Only an empty project can be deleted.',
      action: 'Delete project',
      danger: true,
      run: () => api.DELETE('/projects/{project}', { params: { path: { project: slug } } }),
    })
  const create = mayManage && (
    <Button variant="primary" icon={Plus} onClick={() => setEdited({})}>
      New project
    </Button>
  )
  return (
    <Card
      title="Projects"
      description="A project is a folder for agents and kits. It does not affect access. The figures are for the agents that you can open."
      actions={create}
      flush
    >
      <Table
        label="Projects"
        rows={projects}
        rowKey={({ id }) => id}
        columns={[
          {
            header: 'Project',
            cell: (project) => (
              <Row wrap>
                {project.name} {project.default && <Badge>Default</Badge>}
              </Row>
            ),
          },
          { header: 'Agents', align: 'end', cell: ({ slug }) => agents?.filter(({ project }) => project === slug).length },
          {
            header: 'Spend this month',
            align: 'end',
            minor: true,
            cell: ({ slug }) => spend && formatUsd(spend.find(({ key }) => key === slug)?.usd ?? 0),
          },
          mayManage && {
            header: '',
            cell: (project) => (
              <Row gap={1}>
                {!project.default && (
                  <IconButton size="small" icon={Trash2} label={`Delete ${project.name}`} onClick={() => void remove(project)} />
                )}
                <IconButton size="small" icon={Pencil} label={`Rename ${project.name}`} onClick={() => setEdited(project)} />
              </Row>
            ),
          },
        ]}
      />
      {edited && (
        <NameDialog
          title={edited.name ? `Rename ${edited.name}` : 'New project'}
          submit={edited.name ? 'Save' : 'Create project'}
          initial={edited.name}
          others={projects.data?.filter(({ slug }) => slug !== edited.slug)}
          onSubmit={save}
          onClose={() => setEdited(undefined)}
        />
      )}
    </Card>
  )
}
