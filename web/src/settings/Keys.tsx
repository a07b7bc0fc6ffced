import { KeyRound, Plus } from 'lucide-react'
import { useState } from 'react'
import { api, body, useAccount, useAll, useList, type Schemas } from '../api'
import { Button, Card, confirm, Copyable, Empty, FormDialog, SelectField, ShownOnce, Table, TextField, Time } from '../ui'
import { useMayManage } from './access'

function NewKey({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('')
  const [days, setDays] = useState('90')
  const [key, setKey] = useState<string>()
  const create = async () => {
    const expiresAt = days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : undefined
    setKey((await body(api.POST('/api-keys', { body: { name, expiresAt } }))).key)
  }
  if (key) {
    return (
      <ShownOnce title="Copy your key" description="It is shown only now." onClose={onClose}>
        <Copyable label="the key" text={key} />
        <p className="muted small">To use it on the command line, run this and give it the key:</p>
        <Copyable label="the command" text={`archmax login ${location.origin} --with-key`} />
      </ShownOnce>
    )
  }
  return (
    <FormDialog
      title="New API key"
      description="It acts as you in this organization, with all that you may do."
      submit="Create key"
      onSubmit={create}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} placeholder="Command line" value={name} onChange={setName} />
      <SelectField label="Expires" value={days} onChange={setDays}>
        <option value="7">In 7 days</option>
        <option value="30">In 30 days</option>
        <option value="90">In 90 days</option>
        <option value="365">In a year</option>
        <option value="">Never</option>
      </SelectField>
    </FormDialog>
  )
}

export function Keys() {
  const { account } = useAccount()
  const mayManage = useMayManage()
  const members = useAll('/members', {}).data
  const [creating, setCreating] = useState(false)
  const mayRevoke = ({ member }: Schemas['APIKey']) =>
    member === account.email || mayManage(...(members?.find(({ email }) => email === member)?.groups ?? ['owner']))
  const revoke = ({ id, name }: Schemas['APIKey']) =>
    confirm({
      title: `Revoke ${name}?`,
      text: 'Whatever uses this key stops working at once.',
      action: 'Revoke key',
      danger: true,
      run: () => api.DELETE('/api-keys/{key}', { params: { path: { key: id } } }),
    })
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New key
    </Button>
  )
  return (
    <Card title="API keys" description="For the command line, git and your own code. Each acts as one member." actions={create} flush>
      <Table
        label="API keys"
        rows={useList('/api-keys', {})}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Name', cell: ({ name }) => name },
          { header: 'Acts as', minor: true, cell: ({ member }) => <span className="muted">{member}</span> },
          { header: 'Created', minor: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
          { header: 'Expires', cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never') },
          {
            header: '',
            cell: (key) =>
              mayRevoke(key) && (
                <Button size="small" aria-label={`Revoke ${key.name}`} onClick={() => void revoke(key)}>
                  Revoke
                </Button>
              ),
          },
        ]}
        empty={<Empty icon={KeyRound} title="No API keys" />}
      />
      {creating && <NewKey onClose={() => setCreating(false)} />}
    </Card>
  )
}
