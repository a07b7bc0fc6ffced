import type { Schemas } from '../api'
import { Figures, formatDuration, formatNumber, formatShare, formatUsd, orDash } from '../ui'

export function Totals({ total }: { total: Schemas['Figures'] }) {
  return (
    <Figures
      figures={{
        Sessions: formatNumber(total.sessions),
        Completed: formatShare(total.completed / total.sessions),
        'Failed or rejected': formatShare((total.failed + total.rejected) / total.sessions),
        'Blocked calls': formatNumber(total.blockedCalls),
        'Good feedback': orDash(total.score, (score) => `${formatShare(score)} of ${formatNumber(total.ratings)}`),
        'Median time': orDash(total.medianMs, formatDuration),
        '95th percentile': orDash(total.p95Ms, formatDuration),
        'Mean wait for people': orDash(total.waitingForPeopleMs, formatDuration),
        'Cost a session': orDash(total.costPerSessionUsd, formatUsd),
        'Input read from cache': orDash(total.cachedShare, formatShare),
      }}
    />
  )
}
