import { useState } from 'react'
import styles from './DayChart.module.css'

interface Props<T> {
  /** Such as "Spend by day". */
  title: string
  days: string[]
  /** The days on which something was measured. Each key is a day. */
  items: T[]
  /** They are stacked, the first at the bottom. */
  series: { name: string; color: string; of: (item: T) => number }[]
  /** Writes a number of the axis. */
  format: (value: number) => string
  /** A day's figures in words, for the pointer and for screen readers. */
  describe: (item: T) => string
  /** The caption when there are no items. */
  empty: string
  /** The axis reaches at least this high. */
  least?: number
}

const height = 168

const nameOf = (day: string) => new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' })

/** A round amount at or above the most, whose half is round too. */
function ceiling(most: number) {
  if (most === 0) return 1
  const power = 10 ** Math.floor(Math.log10(most))
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= most) ?? 10)
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)

/** A bar for each day. */
export function DayChart<T extends { key: string }>({ title, days, items, series, format, describe, empty, least = 0 }: Props<T>) {
  const [pointed, setPointed] = useState<string>()
  const byDay = new Map(items.map((item) => [item.key, item]))
  const valuesOf = (day: string) => {
    const item = byDay.get(day)
    return series.map(({ of }) => (item ? of(item) : 0))
  }
  const wordsFor = (day: string) => {
    const item = byDay.get(day)
    return `${nameOf(day)}: ${item ? describe(item) : 'none'}`
  }
  const measured = days.filter((day) => byDay.has(day))
  const top = ceiling(Math.max(least, ...days.map((day) => sum(valuesOf(day)))))
  const slot = 100 / days.length
  const labelled = (i: number) => (days.length - 1 - i) % Math.ceil(days.length / 4) === 0
  return (
    <figure className={styles.chart}>
      <figcaption>{pointed ? wordsFor(pointed) : measured.length > 0 ? `${title}, in UTC` : empty}</figcaption>
      <svg
        role="img"
        aria-label={`${title}. ${measured.map(wordsFor).join('. ')}`}
        height={height}
        onPointerLeave={() => setPointed(undefined)}
      >
        {[0, 0.5, 1].map((part) => (
          <g key={part} transform={`translate(0 ${height * (1 - part) + 0.5})`}>
            <line x2="100%" />
            <text x={-10} dy="0.32em" textAnchor="end">
              {format(top * part)}
            </text>
          </g>
        ))}
        {days.map((day, i) => {
          // A small amount stays visible beside a large one.
          const bars = valuesOf(day).map((value) => (value > 0 ? Math.max(2, (value / top) * height) : 0))
          return (
            <g key={day} onPointerEnter={() => setPointed(day)}>
              <rect className={styles.slot} x={`${i * slot}%`} width={`${slot}%`} height={height} />
              {series.map(({ name, color }, k) => (
                <rect
                  key={name}
                  style={{ fill: color }}
                  x={`${(i + 0.18) * slot}%`}
                  width={`${0.64 * slot}%`}
                  y={height - sum(bars.slice(0, k + 1))}
                  height={bars[k]}
                  rx={1}
                />
              ))}
              {labelled(i) && (
                <text x={`${(i + 0.5) * slot}%`} y={height + 18} textAnchor="middle">
                  {nameOf(day)}
                </text>
              )}
            </g>
          )
        })}
      </svg>
      {series.length > 1 && (
        <div className={styles.legend} aria-hidden>
          {series.map(({ name, color }) => (
            <span key={name}>
              <i style={{ background: color }} />
              {name}
            </span>
          ))}
        </div>
      )}
    </figure>
  )
}
