import type { Schemas } from '../api'
import { DayChart, formatDuration, formatNumber, formatUsd } from '../ui'
import styles from './Overview.module.css'

type Day = Schemas['StatsItem']

const paleAccent = 'color-mix(in srgb, var(--accent) 35%, transparent)'

const outcomes = [
  { name: 'Completed', color: 'var(--accent)', of: (day: Day) => day.completed },
  { name: 'Open', color: paleAccent, of: (day: Day) => day.running + day.waiting },
  { name: 'Cancelled', color: 'light-dark(#a9acb9, #6b6f7e)', of: (day: Day) => day.cancelled },
  { name: 'Rejected', color: 'light-dark(#e8933a, #e8a355)', of: (day: Day) => day.rejected },
  { name: 'Failed', color: 'var(--danger-solid)', of: (day: Day) => day.failed },
]

const describeOutcomes = (day: Day) =>
  outcomes
    .filter(({ of }) => of(day) > 0)
    .map(({ name, of }) => `${formatNumber(of(day))} ${name.toLowerCase()}`)
    .join(', ')

// The second bar stands on the first, so that it ends at the 95th percentile.
const times = [
  { name: 'Median', color: 'var(--accent)', of: ({ medianMs = 0 }: Day) => medianMs },
  { name: '95th percentile', color: paleAccent, of: ({ medianMs = 0, p95Ms = 0 }: Day) => p95Ms - medianMs },
]

export function Charts({ days, items }: { days: string[]; items: Day[] }) {
  return (
    <>
      <DayChart
        title="Sessions by day"
        days={days}
        items={items}
        series={outcomes}
        least={2}
        format={formatNumber}
        describe={describeOutcomes}
        empty="No session opened in these days."
      />
      <div className={styles.pair}>
        <DayChart
          title="Working time by day"
          days={days}
          items={items.filter(({ medianMs }) => medianMs !== undefined)}
          series={times}
          least={2}
          format={formatDuration}
          describe={({ medianMs = 0, p95Ms = 0 }) => `median ${formatDuration(medianMs)}, 95th percentile ${formatDuration(p95Ms)}`}
          empty="No session has a time yet."
        />
        <DayChart
          title="Cost a session by day"
          days={days}
          items={items.filter(({ costPerSessionUsd }) => costPerSessionUsd !== undefined)}
          series={[{ name: 'Cost', color: 'var(--accent)', of: ({ costPerSessionUsd = 0 }) => costPerSessionUsd }]}
          format={formatUsd}
          describe={({ costPerSessionUsd = 0 }) => `${formatUsd(costPerSessionUsd)} a session`}
          empty="No session has called a model that has a rate."
        />
      </div>
    </>
  )
}
