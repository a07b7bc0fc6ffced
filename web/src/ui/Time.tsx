import { createStore } from './store'

const units = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const

const relative = new Intl.RelativeTimeFormat('en')
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' })

const clock = createStore(Date.now())
setInterval(() => clock.set(Date.now()), 10_000)

function distance(seconds: number) {
  const unit = units.find(([, size]) => Math.abs(seconds) >= size)
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : seconds > 15 ? 'in under a minute' : 'just now'
}

/** A moment as its distance from now, with the exact time on hover. */
export function Time({ at }: { at: string | number }) {
  const date = new Date(at)
  return (
    <time dateTime={date.toISOString()} title={exact.format(date)} style={{ whiteSpace: 'nowrap' }}>
      {distance((date.getTime() - clock.use()) / 1000)}
    </time>
  )
}
