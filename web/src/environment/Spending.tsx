import { useState } from 'react'
import { envRoute, useEnvironment, useGet, type Schemas } from '../api'
import { Card, count, formatNumber, formatUsd, Loaded, Notice, Segmented, Table } from '../ui'
import { Caps } from './Caps'
import { lastDays } from './days'
import styles from './Environment.module.css'
import { Section } from './Section'
import { SpendChart } from './SpendChart'

const spans = ['7', '30', '90'].map((value) => ({ value, label: `${value} days` }))
const compact = (n: number) => n.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 })

function Overview({ report, days }: { report: Schemas['SpendReport']; days: string[] }) {
  const sum = (key: Exclude<keyof Schemas['SpendItem'], 'key'>) => report.items.reduce((total, item) => total + item[key], 0)
  const figures = {
    Spend: formatUsd(report.totalUsd),
    'Model calls': formatNumber(sum('calls')),
    'Input tokens': compact(sum('inputTokens')),
    'Output tokens': compact(sum('outputTokens')),
  }
  const byDay = new Map(report.items.map((item) => [item.key, item]))
  return (
    <>
      <dl className={styles.figures}>
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <SpendChart days={days.map((day) => ({ day, usd: byDay.get(day)?.usd ?? 0, calls: byDay.get(day)?.calls ?? 0 }))} />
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
  return (
    <Section actions={<Segmented label="Period" options={spans} value={span} onChange={setSpan} />}>
      <Card>
        <Loaded query={byDay}>{(report) => <Overview report={report} days={days} />}</Loaded>
      </Card>
      <Caps from={from} />
      {byModel.length > 0 && (
        <Card title="By model" flush>
          <Table
            label="Spend by model"
            rows={byModel.toSorted((a, b) => b.usd - a.usd)}
            rowKey={({ key }) => key}
            columns={[
              { header: 'Model', cell: ({ key }) => <code>{key}</code> },
              { header: 'Calls', align: 'end', cell: ({ calls }) => formatNumber(calls) },
              { header: 'Input tokens', align: 'end', minor: true, cell: ({ inputTokens }) => formatNumber(inputTokens) },
              { header: 'Output tokens', align: 'end', minor: true, cell: ({ outputTokens }) => formatNumber(outputTokens) },
              {
                header: 'Spend',
                align: 'end',
                cell: ({ usd, calls, unratedCalls }) => (unratedCalls === calls ? 'No rate' : formatUsd(usd)),
              },
            ]}
          />
        </Card>
      )}
    </Section>
  )
}
