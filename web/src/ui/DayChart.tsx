import { useState } from 'react'
import { count, formatUsd } from '../ui'
import styles from './Environment.module.css'

interface Day {
  day: string
  usd: number
  calls: number
}

const height = 168

const nameOf = (day: string) => new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' })
const describe = ({ day, usd, calls }: Day) => `${nameOf(day)}: ${formatUsd(usd)} in ${count(calls, 'call')}`

/** A round amount at or above the most, whose half is round too. */
function ceiling(most: number) {
  if (most === 0) return 1
  const power = 10 ** Math.floor(Math.log10(most))
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= most) ?? 10)
}

export function SpendChart({ days }: { days: Day[] }) {
  const [pointed, setPointed] = useState<Day>()
  const top = ceiling(Math.max(...days.map(({ usd }) => usd)))
  const slot = 100 / days.length
  const spent = days.filter(({ calls }) => calls > 0)
  const labelled = (i: number) => (days.length - 1 - i) % Math.ceil(days.length / 4) === 0
  return (
    <figure className={styles.chart}>
      <figcaption>
        {pointed ? describe(pointed) : spent.length > 0 ? 'Spend by day, in UTC' : 'No model was called in these days.'}
      </figcaption>
      <svg
        role="img"
        aria-label={`Spend by day. ${spent.map(describe).join('. ')}`}
        height={height}
        onPointerLeave={() => setPointed(undefined)}
      >
        {[0, 0.5, 1].map((part) => (
          <g key={part} transform={`translate(0 ${height * (1 - part) + 0.5})`}>
            <line x2="100%" />
            <text x={-10} dy="0.32em" textAnchor="end">
              {formatUsd(top * part)}
            </text>
          </g>
        ))}
        {days.map((day, i) => {
          const bar = day.usd > 0 ? Math.max(2, (day.usd / top) * height) : 0
          return (
            <g key={day.day} onPointerEnter={() => setPointed(day)}>
              <rect className={styles.slot} x={`${i * slot}%`} width={`${slot}%`} height={height} />
              <rect className={styles.bar} x={`${(i + 0.18) * slot}%`} width={`${0.64 * slot}%`} y={height - bar} height={bar} rx={2} />
              {labelled(i) && (
                <text x={`${(i + 0.5) * slot}%`} y={height + 18} textAnchor="middle">
                  {nameOf(day.day)}
                </text>
              )}
            </g>
          )
        })}
      </svg>
    </figure>
  )
}
