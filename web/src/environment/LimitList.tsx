import type { Schemas } from '../api'
import styles from './Limits.module.css'
import { Use } from './Use'

type Limit = Schemas['LimitReport']

/** Groups the digits of an exact decimal, which a JavaScript number might round. */
const grouped = (decimal: string) => decimal.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en'))

const periods = { day: 'today (UTC)', month: 'this month (UTC)', session: 'in this session' }

/** Each limit, with its totals beside it. */
export function LimitList({ limits }: { limits: Limit[] }) {
  return (
    <ul className={styles.limits}>
      {limits.map((limit, i) => (
        <li key={i}>
          <Rule limit={limit} />
          <Totals limit={limit} />
        </li>
      ))}
    </ul>
  )
}

function Rule({ limit: { tool, when, sum, by, max, per } }: { limit: Limit }) {
  return (
    <div>
      <code>{tool}</code>
      <p className="muted small">
        {sum ? (
          <>
            <code>{sum}</code> adds up to at most {grouped(max)}
          </>
        ) : (
          `At most ${grouped(max)} ${max === '1' ? 'call' : 'calls'}`
        )}{' '}
        per {per}
        {by && (
          <>
            {' '}
            for each <code>{by}</code>
          </>
        )}
        {when && (
          <>
            , when <code>{when}</code>
          </>
        )}
      </p>
    </div>
  )
}

function Totals({ limit: { totals, more, max, per } }: { limit: Limit }) {
  return (
    <div className={styles.totals}>
      {totals.map(({ by = '', used }) => (
        <Use key={by} used={Number(used)} most={Number(max)}>
          {by && <code className="truncate">{by}</code>}
          {grouped(used)} of {grouped(max)} {periods[per]}
        </Use>
      ))}
      {more && <p className="muted">These are the {totals.length} largest totals.</p>}
      {totals.length === 0 && <p className="muted">{per === 'session' ? 'Counted in each session' : `Nothing used ${periods[per]}`}</p>}
    </div>
  )
}
