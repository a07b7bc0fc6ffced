import { Link } from 'react-router'
import { useEnvironment, type Schemas } from '../api'
import { sessionsWith } from '../sessions/filter'
import { Columns, count, formatDuration, formatNumber, formatShare, formatUsd, orDash, shortCommit } from '../ui'
import styles from './Sides.module.css'

interface Props {
  side: Schemas['RolloutSide']
  /** Of the new sessions. */
  percent: number
  /** The share at the right end of the bar. */
  scale: number
}

function Side({ side, percent, scale }: Props) {
  const { href } = useEnvironment()
  // A waiting session counts as good so far, as it does in the verdict.
  const [bad, judged] = [side.failed + side.rejected, side.sessions - side.running - side.cancelled]
  const along = (share: number) => `${(100 * share) / scale}%`
  const facts = {
    Sessions: formatNumber(side.sessions),
    'Median time': orDash(side.medianMs, formatDuration),
    'Cost a session': orDash(side.costPerSessionUsd, formatUsd),
    Feedback: orDash(side.score, (score) => `${formatShare(score)} good, from ${count(side.ratings, 'rating')}`),
  }
  return (
    <div className={styles.side} role="group" aria-label={`Version ${side.version}`}>
      <h3>
        <Link to={sessionsWith(href, { commit: side.commit })}>Version {side.version}</Link>
        <small>
          {shortCommit(side.commit)} · {percent}% of new sessions
        </small>
      </h3>
      {judged > 0 ? (
        <>
          <p>
            <strong>{formatShare(side.badShare)}</strong> failed or rejected, {formatNumber(bad)} of {formatNumber(judged)}
          </p>
          <div className={styles.interval}>
            <span style={{ left: along(side.low), width: along(side.high - side.low) }} />
            <i style={{ left: along(side.badShare) }} />
          </div>
          <p className="muted">
            95% confidence interval: {formatShare(side.low)} to {formatShare(side.high)}
          </p>
        </>
      ) : (
        <p className="muted">No session has an outcome yet.</p>
      )}
      <dl>
        {Object.entries(facts).map(([name, fact]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </div>
        ))}
      </dl>
    </div>
  )
}

/** The new version beside the earlier one, on the sessions that have opened since the rollout began. */
export function Sides({ rollout }: { rollout: Schemas['Rollout'] }) {
  const scale = Math.max(rollout.new.high, rollout.old.high)
  return (
    <Columns>
      <Side side={rollout.new} percent={rollout.percent} scale={scale} />
      <Side side={rollout.old} percent={100 - rollout.percent} scale={scale} />
    </Columns>
  )
}
