import type { Schemas } from '../api'
import { capitalize, Card, formatNumber, formatUsd, Table } from '../ui'

/** The spend of each model or tenant, the largest first. It shows nothing until one of them has spent something. */
export function SpendTable({ by, items }: { by: 'model' | 'tenant'; items: Schemas['SpendItem'][] }) {
  if (!items.some(({ key }) => key)) return null
  return (
    <Card title={`By ${by}`} flush>
      <Table
        label={`Spend by ${by}`}
        rows={items.toSorted((a, b) => b.usd - a.usd)}
        rowKey={({ key }) => key}
        columns={[
          { header: capitalize(by), cell: ({ key }) => (key ? <code>{key}</code> : <span className="muted">No {by}</span>) },
          { header: 'Calls', align: 'end', cell: ({ calls }) => formatNumber(calls) },
          { header: 'Input tokens', align: 'end', minor: true, cell: ({ inputTokens }) => formatNumber(inputTokens) },
          { header: 'Output tokens', align: 'end', minor: true, cell: ({ outputTokens }) => formatNumber(outputTokens) },
          { header: 'Spend', align: 'end', cell: ({ usd, calls, unratedCalls }) => (unratedCalls === calls ? 'No rate' : formatUsd(usd)) },
        ]}
      />
    </Card>
  )
}
