import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, refresh, useEnvironment } from '../api'
import { count, FormDialog, Notice, SelectField, slugify, TextField } from '../ui'

export function NewEnvironment({ hrefOf, onClose }: { hrefOf: (name: string) => string; onClose: () => void }) {
  const { agent, environment, environments } = useEnvironment()
  const navigate = useNavigate()
  const parents = environments.filter(({ status }) => status === 'ready')
  const [name, setName] = useState('')
  const [branch, setBranch] = useState('')
  const [parentId, setParentId] = useState(environment.status === 'ready' ? environment.id : '')
  const parent = parents.find(({ id }) => id === parentId)

  const create = async () => {
    const wanted = { name, branch: branch.trim() || undefined, parent: parent?.name }
    const made = await body(api.POST('/agents/{slug}/environments', { params: { path: { slug: agent.slug } }, body: wanted }))
    await refresh('/agents/{slug}/environments')
    onClose()
    await navigate(hrefOf(made.name))
  }
  return (
    <FormDialog
      title="New environment"
      description="A branch of the agent with its own draft, versions, sessions and Storage."
      submit="Create environment"
      onSubmit={create}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} placeholder="staging" value={name} onChange={setName} />
      <TextField label="Branch" mono placeholder={slugify(name) || 'staging'} value={branch} onChange={setBranch} />
      <SelectField
        label="Parent environment"
        value={parentId}
        onChange={setParentId}
        hint={
          parent
            ? `It starts from what ${parent.name} last published, with a copy of its Storage, and inherits its connections and credentials. Its schedules start paused.`
            : 'It starts with no workflows, connections or Storage.'
        }
      >
        <option value="">None (empty environment)</option>
        {parents.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </SelectField>
      {parent && parent.pendingChanges > 0 && (
        <Notice tone="warning">
          {parent.name} has {count(parent.pendingChanges, 'pending change')}, which will not be copied. Publish first to include them.
        </Notice>
      )}
    </FormDialog>
  )
}
