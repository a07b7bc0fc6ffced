import { KeyRound, Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useAll, useEnvironment, type Schemas } from '../api'
import { Badge, Button, Card, confirm, Empty, FormDialog, IconButton, Row, Table, TextField, Time, toast } from '../ui'

type Start = Partial<Schemas['Credential']>

const listed = (names: string[]) => new Intl.ListFormat('en').format(names)

export function CredentialDialog({ start, onClose }: { start: Start; onClose: () => void }) {
  const { path } = useEnvironment()
  const [name, setName] = useState(start.name ?? '')
  const [value, setValue] = useState('')
  const [origin, setOrigin] = useState(start.origin ?? '')
  const [tokenOrigin, setTokenOrigin] = useState(start.tokenOrigin ?? '')
  const save = async () => {
    const params = { path: { ...path, credential: name.trim() } }
    const { warnings } = await body(
      api.PUT(`${envRoute}/credentials/{credential}`, {
        params,
        body: { value, origin: origin.trim() || undefined, tokenOrigin: tokenOrigin.trim() || undefined, onlyNew: !start.updatedAt },
      }),
    )
    toast(`Saved ${name}`)
    for (const { message } of warnings ?? []) toast(message, { tone: 'danger' })
  }
  return (
    <FormDialog
      title={start.name ? `Set ${start.name}` : 'New credential'}
      description={
        start.usedIn
          ? `Production uses it in ${listed(start.usedIn)}, and gets the new secret at once.`
          : 'It is not versioned, and takes effect at once.'
      }
      submit="Save credential"
      onSubmit={save}
      onClose={onClose}
    >
      {!start.name && <TextField label="Name" mono required placeholder="openai-key" value={name} onChange={setName} />}
      <TextField
        label="Secret"
        hint="It is never shown again. For a bucket: the access key id, a colon and the secret key."
        type="password"
        autoComplete="new-password"
        required
        value={value}
        onChange={setValue}
      />
      <TextField
        label="Origin"
        hint="The only host that it is sent to. A guard's secret needs none."
        optional
        mono
        placeholder="https://api.openai.com"
        value={origin}
        onChange={setOrigin}
      />
      <TextField
        label="Token endpoint"
        hint="Only for an OAuth client's secret. It is then sent to this host, and its tokens to the one above."
        optional
        mono
        value={tokenOrigin}
        onChange={setTokenOrigin}
      />
    </FormDialog>
  )
}

export function Credentials() {
  const { path, can } = useEnvironment()
  const [start, setStart] = useState<Start>()
  const remove = (credential: string) =>
    confirm({
      title: `Delete ${credential}?`,
      text: 'Its secret cannot be recovered. Connections that name it stop working, unless a parent has one of this name.',
      action: 'Delete credential',
      danger: true,
      run: () => api.DELETE(`${envRoute}/credentials/{credential}`, { params: { path: { ...path, credential } } }),
    })
  const add = can('agent:write') && (
    <Button icon={Plus} onClick={() => setStart({})}>
      New credential
    </Button>
  )
  return (
    <Card
      title="Credentials"
      description="Credentials are not versioned or promoted. You can replace one, but nobody can read it."
      actions={add}
      flush
    >
      <Table
        label="Credentials"
        rows={useAll(`${envRoute}/credentials`, { path })}
        rowKey={({ name }) => name}
        columns={[
          {
            header: 'Name',
            cell: ({ name, inheritedFrom }) => (
              <Row wrap>
                <code>{name}</code> {inheritedFrom && <Badge>Inherited from {inheritedFrom}</Badge>}
              </Row>
            ),
          },
          {
            header: 'Sent only to',
            cell: ({ origin, tokenOrigin }) => (
              <span className="muted">{tokenOrigin ? `${tokenOrigin}, for tokens to ${origin}` : (origin ?? 'Nowhere')}</span>
            ),
          },
          {
            header: 'In production',
            minor: true,
            cell: ({ usedIn }) => <span className="muted">{usedIn ? listed(usedIn) : 'Not used'}</span>,
          },
          { header: 'Saved', minor: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          can('agent:write') && {
            header: '',
            cell: (row) => (
              <Row gap={1}>
                <IconButton
                  size="small"
                  icon={Pencil}
                  label={`${row.inheritedFrom ? 'Override' : 'Replace'} ${row.name}`}
                  onClick={() => setStart(row)}
                />
                {!row.inheritedFrom && (
                  <IconButton size="small" icon={Trash2} label={`Delete ${row.name}`} onClick={() => void remove(row.name)} />
                )}
              </Row>
            ),
          },
        ]}
        empty={<Empty icon={KeyRound} title="No credentials" />}
      />
      {start && <CredentialDialog start={start} onClose={() => setStart(undefined)} />}
    </Card>
  )
}
