import { useState } from 'react'
import { envRoute, useEnvironment, useGet, type Schemas } from '../api'
import { Card, count, DayChart, Figures, formatNumber, formatUsd, lastDays, Loaded, Notice, periods, Segmented } from '../ui'
import { Caps } from './Caps'
import { HeldSessions } from './HeldSessions'
import { Section } from './Section'
import { SpendTable } from './SpendTable'

const compact = (n: number) => n.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 })

function Overview({ report, days }: { report: Schemas['SpendReport']; days: string[] }) {
  const sum = (key: Exclude<keyof Schemas['SpendItem'], 'key'>) => report.items.reduce((total, item) => total + item[key], 0)
  const figures = {
    Spend: formatUsd(report.totalUsd),
    'Model calls': formatNumber(sum('calls')),
    'Input tokens': compact(sum('inputTokens')),
    'Output tokens': compact(sum('outputTokens')),
  }
  return (
    <>
      <Figures figures={figures} />
      <DayChart
        title="Spend by day"
        days={days}
        items={report.items}
        series={[{ name: 'Spend', color: 'var(--accent)', of: ({ usd }) => usd }]}
        format={formatUsd}
        describe={({ usd, calls }) => `${formatUsd(usd)} in ${count(calls, 'call')}`}
        empty="No model was called in these days."
      />
      {sum('unratedCalls') > 0 && (
        <Notice tone="warning">
          {count(sum('unratedCalls'), 'call')} went to a model without a rate. Such calls are neither priced nor capped.
        </Notice>
      )}
      {sum('estimatedCalls') > 0 && (
        <Notice>The usage of {count(sum('estimatedCalls'), 'call')} is unknown, so the worst case was charged.</Notice>
      )}
    </>
  )
}

export function Spending() {
  const { path } = useEnvironment()
  const [span, setSpan] = useState('30')
  const days = lastDays(Number(span))
  const from = days[0]
  const byDay = useGet(`${envRoute}/spend`, { path, query: { by: 'day', from } }, { keep: true })
  const byModel = useGet(`${envRoute}/spend`, { path, query: { by: 'model', from } }, { keep: true }).data?.items ?? []
  const byTenant = useGet(`${envRoute}/spend`, { path, query: { by: 'tenant', from } }, { keep: true }).data?.items ?? []
  return (
    <Section actions={<Segmented label="Period" options={periods} value={span} onChange={setSpan} />}>
      <HeldSessions />
      <Card>
        <Loaded query={byDay}>{(report) => <Overview report={report} days={days} />}</Loaded>
      </Card>
      <Caps from={from} />
      <SpendTable by="model" items={byModel} />
      <SpendTable by="tenant" items={byTenant} />
    </Section>
  )
}
