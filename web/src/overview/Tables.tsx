import { useEnvironment, type Schemas } from '../api'
import { sessionsWith } from '../sessions/filter'
import { Card, formatDuration, formatNumber, formatShare, formatUsd, orDash, shortCommit, Table, Titled, type Column } from '../ui'
import { useStats, type Scope } from './useStats'

type Item = Schemas['StatsItem']

function failures({ failed, rejected, sessions }: Item) {
  const bad = failed + rejected
  return bad === 0 ? '0' : `${formatNumber(bad)} (${formatShare(bad / sessions)})`
}

/** What every table shows of a group of sessions. */
export const figureColumns: Column<Item>[] = [
  { header: 'Sessions', align: 'end', cell: ({ sessions }) => formatNumber(sessions) },
  { header: 'Failed or rejected', align: 'end', cell: failures },
  { header: 'Blocked calls', align: 'end', minor: true, cell: ({ blockedCalls }) => formatNumber(blockedCalls) },
  { header: 'Median time', align: 'end', minor: true, cell: ({ medianMs }) => orDash(medianMs, formatDuration) },
  { header: '95th percentile', align: 'end', minor: true, cell: ({ p95Ms }) => orDash(p95Ms, formatDuration) },
  { header: 'Cost a session', align: 'end', minor: true, cell: ({ costPerSessionUsd }) => orDash(costPerSessionUsd, formatUsd) },
  { header: 'Good feedback', align: 'end', minor: true, cell: ({ score }) => orDash(score, formatShare) },
]

export const versionName = ({ key, version }: Item) => (version ? `Version ${version}` : shortCommit(key))

export function ByVersion({ scope }: { scope: Scope }) {
  const { href } = useEnvironment()
  const { data, error, refetch } = useStats('version', scope)
  return (
    <Card title="By version" flush>
      <Table
        label="Sessions by version"
        rows={{ data: data?.items.toReversed(), error, refetch }}
        rowKey={({ key }) => key}
        rowHref={({ key }) => sessionsWith(href, { ...scope, commit: key })}
        columns={[
          { header: 'Version', fit: true, cell: (item) => <Titled title={versionName(item)}>{shortCommit(item.key)}</Titled> },
          ...figureColumns,
        ]}
      />
    </Card>
  )
}

export function ByWorkflow({ scope }: { scope: Scope }) {
  const { href } = useEnvironment()
  const { data, error, refetch } = useStats('workflow', scope)
  return (
    <Card title="By workflow" flush>
      <Table
        label="Sessions by workflow"
        rows={{ data: data?.items, error, refetch }}
        rowKey={({ key }) => key}
        rowHref={({ key }) => sessionsWith(href, { ...scope, workflow: key })}
        columns={[{ header: 'Workflow', cell: ({ key }) => <Titled title={key} /> }, ...figureColumns]}
      />
    </Card>
  )
}
