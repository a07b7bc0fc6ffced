import { ShieldAlert, ShieldCheck, ShieldOff } from 'lucide-react'
import { count, Notice, Time } from '../ui'
import { awaitsApproval, isOpen, type Check, type Review } from './candidates'

const list = new Intl.ListFormat('en')

function awaited({ name, status }: Check) {
  const run = status === 'running' ? 'the end of' : status === 'failed' ? 'a passing run of' : 'a run of'
  return {
    validation: 'a fix of its errors',
    invariants: 'a version that keeps the invariants',
    cases: `${run} the cases`,
    rehearsal: `${run} the rehearsal`,
    approval: 'the approval of a second member',
  }[name]
}

const again = {
  publish: 'Publish the draft',
  promote: 'Promote again',
  push: 'Push again',
  branch: 'Change the branch again',
  kit: 'Change the link again',
  descendant: 'Publish and promote it',
  'kit-edit': 'Make the change again',
  terminal: 'Make the change again',
  parent: 'Make the change again',
}

/** The one sentence to read: whether it can go live, and if not what it waits for. */
export function Verdict({ review, page }: { review: Review; page?: boolean }) {
  const { environment, gate, checks, override, permissions } = review
  const next = page && `${again[review.way]} to release it.`
  if (review.outdated) {
    return (
      <Notice tone="warning" icon={ShieldAlert} title="This candidate is outdated">
        {review.outdated} Its results and approvals do not count for what is there now, which must be proposed again.
      </Notice>
    )
  }
  if (review.way === 'descendant' && gate.mode === 'enforce') {
    return awaitsApproval(review) ? (
      <Notice tone="warning" icon={ShieldAlert} title={`${review.source} cannot use the credentials of ${environment} with this content`}>
        It waits for the approval of a second member, which also counts for a promote of the same content.
      </Notice>
    ) : (
      <Notice tone="success" icon={ShieldCheck} title={`${review.source} can use the credentials of ${environment} with this content`}>
        That lasts until either of them changes.
      </Notice>
    )
  }
  if (review.blocked) {
    const open = checks.filter((check) => check.required && isOpen(check))
    const tone = open.some(({ status }) => status === 'failed') ? 'danger' : 'warning'
    return (
      <Notice tone={tone} icon={ShieldAlert} title={`The gate of ${environment} holds this release`}>
        It waits for {list.format(open.map(awaited))}.
      </Notice>
    )
  }
  if (override) {
    return (
      <Notice tone="warning" icon={ShieldOff} title={`Overridden by ${override.by}`}>
        <q>{override.reason}</q>, <Time at={override.at} />. {next}
      </Notice>
    )
  }
  if (gate.mode === 'enforce') {
    return (
      <Notice tone="success" icon={ShieldCheck} title={`It passes the gate of ${environment}`}>
        {next}
      </Notice>
    )
  }
  const failed = checks.filter(({ status }) => status === 'failed').length
  const faults = [permissions.widens && 'widens what the agent may do', failed > 0 && `fails ${count(failed, 'check')}`].filter(
    (fault) => fault !== false,
  )
  const title = faults.length > 0 ? `This release ${list.format(faults)}` : 'The agent gets no new permissions, and no check has failed'
  return (
    <Notice tone={faults.length > 0 ? 'warning' : 'neutral'} title={title}>
      The gate of {environment} only reports, so it does not hold the release.
    </Notice>
  )
}
