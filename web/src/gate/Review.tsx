import { ChevronRight, ShieldCheck } from 'lucide-react'
import type { Schemas } from '../api'
import { count, Stack } from '../ui'
import { Actions } from './Actions'
import { Checks } from './Checks'
import { Counterexamples } from './Counterexamples'
import styles from './Gate.module.css'
import { Permissions } from './Permissions'
import { Rehearsal } from './Rehearsal'
import { Cases, Errors } from './Results'
import { Verdict } from './Verdict'

interface Props {
  review: Schemas['Review']
  /** The version of the open environment that has the candidate's workflows. Without it, that is the draft. */
  commit?: string
  /** It is on the candidate's own page. */
  page?: boolean
}

/** All that is known of a release, and what the member can do about it. */
export default function Review({ review, commit, page }: Props) {
  const { gate, checks, permissions } = review
  const findings = (
    <Stack gap={5}>
      <Stack gap={3}>
        <Checks review={review} />
        <Actions review={review} page={page} />
      </Stack>
      <Errors review={review} />
      <Permissions changes={permissions.changes} />
      <Counterexamples review={review} commit={commit} />
      <Cases review={review} />
      <Rehearsal review={review} />
    </Stack>
  )
  const quiet = !page && gate.mode === 'report' && review.passes && !permissions.widens && !checks.some(({ status }) => status === 'failed')
  // One element for both, so that a check that fails does not take the focus away.
  return (
    <Stack gap={3} role="region" aria-label="Review">
      {!quiet && <Verdict review={review} page={page} />}
      <details className={quiet ? styles.quiet : undefined} open={!quiet || review.cases.length + review.rehearsal.length > 0}>
        <summary hidden={!quiet}>
          <ShieldCheck />
          <strong>It widens nothing, and no check fails</strong>
          <span className="muted">{count(checks.filter(({ status }) => status === 'passed').length, 'check')} passed</span>
          <ChevronRight />
        </summary>
        {findings}
      </details>
    </Stack>
  )
}
