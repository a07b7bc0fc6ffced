import { Check, Play, ShieldOff, UserCheck } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'react-router'
import { api, body, envRoute, useAccount, useAction, useEnvironment } from '../api'
import { Button, Copyable, ErrorNotice, FormDialog, Row, Stack, TextareaField } from '../ui'
import { awaitsApproval, candidateHref, isOpen, useMayGate, type Review } from './candidates'

type Step = 'run' | 'request' | 'approve'

const route = `${envRoute}/checks/{candidate}` as const

/** Stores the candidate if need be, and gives its routes' parameters. Nobody signs for one that they were not shown. */
async function propose(slug: string, { id, environment: name, commit, source }: Review) {
  const stored = commit ? { id } : await body(api.POST(`${envRoute}/checks`, { params: { path: { slug, name } }, body: { from: source } }))
  if (stored.id !== id) throw new Error('The release has changed since you opened it. Review it again.')
  return { path: { slug, name, candidate: id } }
}

/** The checks that call the model and have not passed. An optional one waits until no required one is left. */
function dueOf({ checks }: Review) {
  const due = checks.flatMap((check) =>
    (check.name === 'cases' || check.name === 'rehearsal') && isOpen(check) ? { name: check.name, required: check.required } : [],
  )
  return due.filter(({ required }) => required || !due.some((other) => other.required)).map(({ name }) => name)
}

function OverrideDialog({ review, onClose }: { review: Review; onClose: () => void }) {
  const { slug } = useEnvironment().path
  const [reason, setReason] = useState('')
  return (
    <FormDialog
      title={`Override the gate of ${review.environment}`}
      description="This candidate can then be released whatever its checks say. The version and the audit log keep your name and reason."
      submit="Override"
      danger
      disabled={!reason.trim()}
      onSubmit={async () => api.POST(`${route}/override`, { params: await propose(slug, review), body: { reason } })}
      onClose={onClose}
    >
      <TextareaField label="Reason" required maxLength={2000} value={reason} onChange={setReason} />
    </FormDialog>
  )
}

export function Actions({ review, page }: { review: Review; page?: boolean }) {
  const { path, can } = useEnvironment()
  const me = useAccount().account.email
  const mayOverride = useMayGate() && review.blocked
  const [overriding, setOverriding] = useState(false)
  const due = dueOf(review)
  const action = useAction(
    async (step: Step) => {
      const params = await propose(path.slug, review)
      if (step === 'run') await api.POST(`${route}/run`, { params, body: { checks: due } })
      if (step === 'approve') await api.POST(`${route}/approve`, { params })
    },
    { inline: true },
  )
  const unapproved = awaitsApproval(review)
  if (!can('agent:write') || review.outdated || !(due.length > 0 || unapproved || mayOverride || overriding)) return null

  const mayApprove = unapproved && review.authors.some((author) => author !== me) && !review.approvals.some(({ by }) => by === me)
  const running = review.checks.some(({ status }) => status === 'running')
  const does = (step: Step) => ({
    busy: (action.isPending && action.variables === step) || (step === 'run' && running),
    onClick: () => action.mutate(step),
  })
  const href = candidateHref(path.slug, review.environment, review.id)
  return (
    <>
      <Row wrap>
        {mayApprove && (
          <Button variant="primary" icon={Check} {...does('approve')}>
            Approve
          </Button>
        )}
        {unapproved && !review.commit && (
          <Button icon={UserCheck} {...does('request')}>
            Request approval
          </Button>
        )}
        {mayOverride && (
          <Button icon={ShieldOff} onClick={() => setOverriding(true)}>
            Override
          </Button>
        )}
        {due.length > 0 && (
          <>
            <Button icon={Play} {...does('run')}>
              Run checks
            </Button>
            <span className="muted small">Calls the model for the {due.join(' and the ')}.</span>
          </>
        )}
      </Row>
      <ErrorNotice error={action.error} />
      {unapproved && review.commit && !(page && mayApprove) && (
        <Stack gap={2}>
          <p className="small" role="status">
            Send a second member this link to{' '}
            {page ? (
              'the candidate'
            ) : (
              <Link to={href} target="_blank">
                the candidate
              </Link>
            )}
            . Any edit voids their approval.
          </p>
          <Copyable text={location.origin + href} label="the link" />
        </Stack>
      )}
      {overriding && <OverrideDialog review={review} onClose={() => setOverriding(false)} />}
    </>
  )
}
