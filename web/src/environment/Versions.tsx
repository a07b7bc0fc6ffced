import { CloudUpload, FileDiff, GitPullRequestArrow, History, RotateCcw, ShieldCheck, ShieldOff } from 'lucide-react'
import { useState } from 'react'
import { api, envRoute, useEnvironment, useGet, useList, type Schemas } from '../api'
import {
  Badge,
  Button,
  Card,
  Changes,
  confirm,
  Dialog,
  Empty,
  IconButton,
  Loaded,
  Notice,
  Row,
  shortCommit,
  Stack,
  Table,
  Time,
  Titled,
} from '../ui'

type Version = Schemas['Version']

const icons = { publish: CloudUpload, promote: GitPullRequestArrow, restore: RotateCcw }

const kindOf = ({ kind, source = '' }: Version) =>
  ({ publish: 'Publish', promote: `Promote from ${source}`, restore: `Restore of ${shortCommit(source)}` })[kind]

function Kind({ version }: { version: Version }) {
  const Icon = icons[version.kind]
  const title = (
    <>
      {kindOf(version)}
      {version.current && (
        <Badge tone="success" dot>
          Current
        </Badge>
      )}
    </>
  )
  return (
    <Row gap={3}>
      <Icon className="muted" />
      <Stack gap={1}>
        <Titled title={title}>{version.description}</Titled>
        {version.approvedBy && (
          <p className="small">
            <Badge tone="success" icon={ShieldCheck}>
              Approved
            </Badge>{' '}
            by {version.approvedBy}
          </p>
        )}
        {version.override && (
          <p className="small">
            <Badge tone="warning" icon={ShieldOff}>
              Gate overridden
            </Badge>{' '}
            by {version.overriddenBy}: <q>{version.override}</q>
          </p>
        )}
      </Stack>
    </Row>
  )
}

function VersionDialog({ version, onClose }: { version: Version; onClose: () => void }) {
  const { path } = useEnvironment()
  const detail = useGet(`${envRoute}/versions/{commit}`, { path: { ...path, commit: version.commit }, query: { diff: true } })
  return (
    <Dialog title={`Version ${version.number}: ${kindOf(version)}`} description={version.description} size="large" onClose={onClose}>
      <Loaded query={detail}>
        {({ changes }) => (changes.length > 0 ? <Changes changes={changes} /> : <Notice>It changed no file.</Notice>)}
      </Loaded>
    </Dialog>
  )
}

export function Versions() {
  const { environment, path, can } = useEnvironment()
  const [shown, setShown] = useState<Version>()
  const blocked = environment.pendingChanges > 0
  const restore = ({ commit, number }: Version) =>
    confirm({
      title: `Restore version ${number}?`,
      text: `A new version gets the content of ${shortCommit(commit)}, and becomes both the draft and what production runs. Nothing in the history is deleted.`,
      action: 'Restore',
      done: `Restored version ${number}`,
      run: () => api.POST(`${envRoute}/restore`, { params: { path }, body: { commit } }),
    })
  const actions = (version: Version) => (
    <Row gap={1}>
      {can('agent:write') && !version.current && (
        <Button size="small" disabled={blocked} aria-label={`Restore version ${version.number}`} onClick={() => void restore(version)}>
          Restore
        </Button>
      )}
      <IconButton size="small" icon={FileDiff} label={`Show what version ${version.number} changed`} onClick={() => setShown(version)} />
    </Row>
  )
  return (
    <Card
      title="Versions"
      description={`New production sessions open on the current one.${blocked && can('agent:write') ? ' To restore another, publish or discard first.' : ''}`}
      flush
    >
      <Table
        label="Versions"
        rows={useList(`${envRoute}/versions`, { path })}
        rowKey={({ number }) => String(number)}
        columns={[
          { header: '#', fit: true, minor: true, cell: ({ number }) => <span className="muted">{number}</span> },
          { header: 'Version', cell: (version) => <Kind version={version} /> },
          { header: 'Author', minor: true, cell: ({ author, authorName }) => <span title={author}>{authorName || author}</span> },
          { header: 'When', fit: true, minor: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
          { header: 'Commit', fit: true, minor: true, cell: ({ commit }) => <code className="muted">{shortCommit(commit)}</code> },
          { header: '', cell: actions },
        ]}
        empty={
          <Empty icon={History} title="Never published">
            Until its first publish, this environment cannot serve production traffic.
          </Empty>
        }
      />
      {shown && <VersionDialog version={shown} onClose={() => setShown(undefined)} />}
    </Card>
  )
}
