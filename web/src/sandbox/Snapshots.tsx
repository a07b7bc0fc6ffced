import { Flame, Layers, ScrollText, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { api, body, useAction, useList, type Schemas } from '../api'
import { Badge, Button, Card, confirm, Empty, formatBytes, IconButton, Notice, Row, Table, Time, Titled } from '../ui'
import { BakeLog } from './BakeLog'
import type { Place } from './place'

type Snapshot = Schemas['Snapshot']

export const nameOf = ({ id }: Pick<Snapshot, 'id'>) => id.slice(-8)

export function SnapshotState({ snapshot: { status, current, stale } }: { snapshot: Snapshot }) {
  if (status === 'baking') return <Badge tone="accent">Baking…</Badge>
  if (status === 'failed') return <Badge tone="danger">Failed</Badge>
  if (!current) return <Badge>Ready</Badge>
  return (
    <Badge tone={stale ? 'warning' : 'success'} dot>
      {stale ? 'Current, outdated' : 'Current'}
    </Badge>
  )
}

const isBaking = (snapshots?: Snapshot[]) => snapshots?.some(({ status }) => status === 'baking') ?? false

export function Snapshots({ place: { route, path, url, affected } }: { place: Place }) {
  const snapshots = useList(`${route}/snapshots`, { path })
  const [chosen, setChosen] = useState<string>()
  const shown = snapshots.data?.find(({ id }) => id === chosen) ?? snapshots.data?.[0]
  const one = ({ id }: Snapshot) => ({ params: { path: { ...path, snapshot: id } } })
  const bake = useAction(async () => {
    setChosen((await body(api.POST(`${route}/snapshots`, { params: { path } }))).id)
  })
  const rollBack = (snapshot: Snapshot) =>
    confirm({
      title: `Roll back to ${nameOf(snapshot)}?`,
      text: 'New machines start from it. The settings stay as they are.',
      detail: affected,
      action: 'Roll back',
      run: () => api.POST(`${route}/snapshots/{snapshot}/restore`, one(snapshot)),
    })
  const remove = (snapshot: Snapshot) =>
    confirm({
      title: snapshot.status === 'baking' ? 'Stop this bake?' : `Delete ${nameOf(snapshot)}?`,
      text: 'Its log goes too.',
      action: 'Delete snapshot',
      danger: true,
      run: () => api.DELETE(`${route}/snapshots/{snapshot}`, one(snapshot)),
    })
  const actions = (snapshot: Snapshot) => (
    <Row gap={1}>
      {snapshot.status === 'ready' && !snapshot.current && (
        <Button size="small" onClick={() => void rollBack(snapshot)}>
          Roll back
        </Button>
      )}
      {!snapshot.current && (
        <IconButton size="small" icon={Trash2} label={`Delete ${nameOf(snapshot)}`} onClick={() => void remove(snapshot)} />
      )}
      <IconButton
        size="small"
        icon={ScrollText}
        label={`Show the log of ${nameOf(snapshot)}`}
        aria-pressed={snapshot === shown}
        onClick={() => setChosen(snapshot.id)}
      />
    </Row>
  )
  const start = (
    <Button variant="primary" icon={Flame} busy={bake.isPending || isBaking(snapshots.data)} onClick={() => bake.mutate()}>
      Bake
    </Button>
  )
  return (
    <>
      {snapshots.data?.some(({ current, stale }) => current && stale) && !isBaking(snapshots.data) && (
        <Notice tone="warning">The settings have changed since the current snapshot was made. Bake to apply them.</Notice>
      )}
      <Card
        title="Snapshots"
        description="Machines start from the current one. A bake that succeeds becomes current."
        actions={start}
        flush
      >
        <Table
          label="Snapshots"
          rows={snapshots}
          rowKey={({ id }) => id}
          columns={[
            { header: 'Snapshot', cell: (snapshot) => <Titled title={<code>{nameOf(snapshot)}</code>}>{snapshot.actor}</Titled> },
            { header: 'State', cell: (snapshot) => <SnapshotState snapshot={snapshot} /> },
            { header: 'Size', fit: true, align: 'end', minor: true, cell: ({ size }) => size && formatBytes(size) },
            { header: 'Baked', fit: true, minor: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
            { header: '', cell: actions },
          ]}
          empty={
            <Empty icon={Layers} title="Nothing is baked yet">
              Bake now, or the first session that needs a machine waits for it.
            </Empty>
          }
        />
      </Card>
      {shown && (
        <BakeLog
          key={shown.id}
          reveal={shown.id === chosen}
          title={`Log of ${nameOf(shown)}`}
          url={`${url}/snapshots/${shown.id}/events`}
        />
      )}
    </>
  )
}
