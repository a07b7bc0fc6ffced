import { ScrollText } from 'lucide-react'
import { useState } from 'react'
import { useAll, useList } from '../api'
import { Badge, Card, Empty, Row, Select, Table, Time, Titled } from '../ui'

function Filter({
  label,
  any,
  value,
  onChange,
  options,
}: {
  label: string
  any: string
  value?: string
  onChange: (value?: string) => void
  options: [string, string][]
}) {
  return (
    <Select aria-label={label} value={value ?? ''} onChange={(chosen) => onChange(chosen || undefined)}>
      <option value="">{any}</option>
      {options.map(([option, name]) => (
        <option key={option} value={option}>
          {name}
        </option>
      ))}
    </Select>
  )
}

export function Audit() {
  const [query, setQuery] = useState<Partial<Record<'agent' | 'actor' | 'action', string>>>({})
  const agents = useAll('/agents', {}).data ?? []
  const members = useAll('/members', {}).data ?? []
  const entries = useList('/audit', { query })
  const actions = [...new Set(entries.data?.map(({ action }) => action)).union(new Set(query.action ? [query.action] : []))].sort()
  return (
    <>
      <Row wrap>
        <Filter
          label="Agent"
          any="All agents"
          value={query.agent}
          onChange={(agent) => setQuery({ ...query, agent })}
          options={agents.map(({ id, name }) => [id, name])}
        />
        <Filter
          label="Actor"
          any="Anyone"
          value={query.actor}
          onChange={(actor) => setQuery({ ...query, actor })}
          options={members.map(({ email }) => [email, email])}
        />
        <Filter
          label="Action"
          any="All actions"
          value={query.action}
          onChange={(action) => setQuery({ ...query, action })}
          options={actions.map((action) => [action, action])}
        />
      </Row>
      <Card flush>
        <Table
          label="Audit log"
          rows={entries}
          rowKey={({ id }) => id}
          columns={[
            { header: 'Action', fit: true, cell: ({ action }) => <code>{action}</code> },
            { header: 'Target', cell: ({ target, detail }) => <Titled title={target}>{detail}</Titled> },
            {
              header: 'Actor',
              fit: true,
              minor: true,
              cell: ({ actor, apiKeyId }) => (
                <Row>
                  {actor} {apiKeyId && <Badge title={apiKeyId}>API key</Badge>}
                </Row>
              ),
            },
            { header: 'When', fit: true, minor: true, cell: ({ at }) => <Time at={at} /> },
          ]}
          empty={<Empty icon={ScrollText} title="No entry matches" />}
        />
      </Card>
    </>
  )
}
