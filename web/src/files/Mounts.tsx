import { Cloud, Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Link, useParams } from 'react-router'
import { api, envRoute, unchanged, useAll, useEnvironment, useList, type Schemas } from '../api'
import { PendingBadge } from '../shell/PendingBadge'
import { Button, Card, Checkbox, confirm, Empty, FormDialog, IconButton, Page, Row, SelectField, Table, TextField } from '../ui'
import { FileTable } from './FileTable'

type Mount = Schemas['RemoteMount']

function MountDialog({ edited, onClose }: { edited: Partial<Mount>; onClose: () => void }) {
  const { path, href } = useEnvironment()
  const buckets = useAll(`${envRoute}/connections`, { path }).data?.filter(({ kind }) => kind === 's3')
  const [mount, setMount] = useState(edited.slug ?? '')
  const [connection, setConnection] = useState(edited.connection ?? '')
  const [prefix, setPrefix] = useState(edited.prefix ?? '')
  const [readOnly, setReadOnly] = useState(edited.readOnly ?? false)
  const save = () =>
    api.PUT(`${envRoute}/mounts/{mount}`, {
      params: { path: { ...path, mount: mount.trim() }, header: unchanged(edited.hash) },
      body: { connection, prefix: prefix.trim() || undefined, readOnly },
    })
  return (
    <FormDialog
      title={edited.slug ? `Edit ${edited.slug}` : 'New remote mount'}
      submit="Save"
      done="Saved to the draft"
      onSubmit={save}
      onClose={onClose}
    >
      {!edited.slug && <TextField label="Name" hint="Workflows mount it by this name." mono required value={mount} onChange={setMount} />}
      <SelectField
        label="Connection"
        hint={buckets?.length === 0 && <Link to={`${href}/environment/connections`}>Add an S3 connection first</Link>}
        required
        value={connection}
        onChange={setConnection}
      >
        <option value="" />
        {buckets?.map(({ slug, bucket }) => (
          <option key={slug} value={slug}>
            {slug} ({bucket})
          </option>
        ))}
      </SelectField>
      <TextField label="Folder in the bucket" optional mono value={prefix} onChange={setPrefix} />
      <Checkbox
        label="Read-only"
        hint="No session can write to it, even if a state grants that."
        checked={readOnly}
        onChange={setReadOnly}
      />
    </FormDialog>
  )
}

export function Mounts() {
  const { path, href, can } = useEnvironment()
  const [edited, setEdited] = useState<Partial<Mount>>()
  const remove = ({ slug, hash }: Mount) =>
    confirm({
      title: `Delete ${slug}?`,
      text: 'It is removed from the draft. Nothing in its bucket is deleted.',
      action: 'Delete mount',
      danger: true,
      run: () => api.DELETE(`${envRoute}/mounts/{mount}`, { params: { path: { ...path, mount: slug }, header: unchanged(hash) } }),
    })
  const add = can('agent:write') && (
    <Button icon={Plus} onClick={() => setEdited({})}>
      New mount
    </Button>
  )
  return (
    <Card
      title="Remote mounts"
      description="A remote mount is a folder of an S3 bucket. Its settings are part of the draft."
      actions={add}
      flush
    >
      <Table
        label="Remote mounts"
        rows={useList(`${envRoute}/mounts`, { path })}
        rowKey={({ slug }) => slug}
        rowHref={({ slug }) => `${href}/files/mounts/${slug}`}
        columns={[
          {
            header: 'Mount',
            cell: ({ slug }) => (
              <Row>
                <Cloud className="muted" /> {slug} <PendingBadge at={`.archmax/mounts/${slug}.yml`} />
              </Row>
            ),
          },
          {
            header: 'Source',
            minor: true,
            cell: ({ connection, prefix }) => <code>{[connection, prefix].filter(Boolean).join('/')}</code>,
          },
          { header: 'Access', minor: true, cell: ({ readOnly }) => (readOnly ? 'Read-only' : 'Read and write') },
          can('agent:write') && {
            header: '',
            cell: (mount) => (
              <Row gap={1}>
                <IconButton size="small" icon={Pencil} label={`Edit ${mount.slug}`} onClick={() => setEdited(mount)} />
                <IconButton size="small" icon={Trash2} label={`Delete ${mount.slug}`} onClick={() => void remove(mount)} />
              </Row>
            ),
          },
        ]}
        empty={
          <Empty icon={Cloud} title="No remote mounts">
            A mount reads a bucket through an S3 connection.
          </Empty>
        }
      />
      {edited && <MountDialog edited={edited} onClose={() => setEdited(undefined)} />}
    </Card>
  )
}

export function MountFiles() {
  const { path, href, url } = useEnvironment()
  const { mount = '' } = useParams()
  return (
    <Page title={mount} description="A remote mount, as its bucket has it now." back={{ to: `${href}/files`, label: 'Files' }}>
      <Card flush>
        <FileTable
          files={useList(`${envRoute}/mounts/{mount}/files`, { path: { ...path, mount } })}
          url={`${url}/mounts/${encodeURIComponent(mount)}/files`}
          empty={<Empty icon={Cloud} title="This mount is empty" />}
        />
      </Card>
    </Page>
  )
}
