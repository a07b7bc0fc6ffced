import { Folder, FolderOpen, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Route, Routes, useNavigate, useParams } from 'react-router'
import { api, envRoute, useEnvironment, useList } from '../api'
import { Button, Card, confirm, Empty, IconButton, NameDialog, Page, Row, Table } from '../ui'
import { FileTable } from './FileTable'
import { MountFiles, Mounts } from './Mounts'
import { UploadButton } from './Upload'

function Storage() {
  const { path, href, can } = useEnvironment()
  const navigate = useNavigate()
  const [creating, setCreating] = useState(false)
  const hrefOf = (folder: string) => `${href}/files/storage/${encodeURIComponent(folder)}`
  const create = async (folder: string) => {
    const { data } = await api.PUT(`${envRoute}/storage/{folder}`, { params: { path: { ...path, folder } } })
    await navigate(hrefOf(data?.name ?? folder))
  }
  const remove = (folder: string) =>
    confirm({
      title: `Delete ${folder}?`,
      text: 'All its files are deleted too. Storage is not versioned, so this cannot be undone.',
      action: 'Delete folder',
      danger: true,
      typed: folder,
      run: () => api.DELETE(`${envRoute}/storage/{folder}`, { params: { path: { ...path, folder } } }),
    })
  const add = can('agent:write') && (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New folder
    </Button>
  )
  return (
    <Card title="Storage" description="Not versioned: a change is live at once, and publishing never touches it." actions={add} flush>
      <Table
        label="Storage folders"
        rows={useList(`${envRoute}/storage`, { path })}
        rowKey={({ name }) => name}
        rowHref={({ name }) => hrefOf(name)}
        columns={[
          {
            header: 'Folder',
            cell: ({ name }) => (
              <Row>
                <Folder className="muted" /> {name}
              </Row>
            ),
          },
          can('agent:write') && {
            header: '',
            cell: ({ name }) => <IconButton size="small" icon={Trash2} label={`Delete ${name}`} onClick={() => void remove(name)} />,
          },
        ]}
        empty={
          <Empty icon={FolderOpen} title="No folders yet">
            A folder keeps files between sessions. A state reads or writes the folders that it is granted.
          </Empty>
        }
      />
      {creating && (
        <NameDialog
          title="New folder"
          hint="Workflows mount it by this name, such as ledger."
          submit="Create folder"
          onSubmit={create}
          onClose={() => setCreating(false)}
        />
      )}
    </Card>
  )
}

function FolderFiles() {
  const { path, href, url, can } = useEnvironment()
  const { folder = '' } = useParams()
  const at = `${url}/storage/${encodeURIComponent(folder)}`
  return (
    <Page
      title={folder}
      description="A Storage folder. A change here is live at once."
      back={{ to: `${href}/files`, label: 'Files' }}
      actions={
        can('agent:write') && (
          <>
            <UploadButton folder to={at} />
            <UploadButton variant="primary" to={at} />
          </>
        )
      }
    >
      <Card flush>
        <FileTable
          files={useList(`${envRoute}/storage/{folder}`, { path: { ...path, folder } })}
          url={at}
          writable={can('agent:write')}
          empty={<Empty icon={FolderOpen} title="This folder is empty" />}
        />
      </Card>
    </Page>
  )
}

const overview = (
  <Page title="Files" description="The folders that this environment's workflows can mount.">
    <Storage />
    <Mounts />
  </Page>
)

export default function Files() {
  return (
    <Routes>
      <Route index element={overview} />
      <Route path="storage/:folder" Component={FolderFiles} />
      <Route path="mounts/:mount" Component={MountFiles} />
    </Routes>
  )
}
