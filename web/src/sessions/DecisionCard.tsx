import { useId } from 'react'
import { useAccount, type Schemas } from '../api'
import { Notice, Time } from '../ui'
import { Markdown } from '../ui/Markdown'
import styles from './Decision.module.css'
import { DecisionAnswer } from './DecisionAnswer'
import { Frozen } from './DecisionTerms'
import { ExactValues } from './DecisionValues'
import { Evidence } from './Evidence'
import { Votes } from './Votes'

interface Props {
  /** Where a root session's routes are. */
  url: string
  decision: Schemas['Decision']
  evidence?: Schemas['Evidence'][] | null
  voting?: Schemas['Voting']
  /** The session is running, and takes no decision until it has parked again. */
  busy?: boolean
}

/** A question with its evidence. A later question starts afresh, so that no choice carries over to it. */
export function DecisionCard({ url, decision, evidence, voting, busy }: Props) {
  const { call, fields, dueAt, timeoutTo, instructions } = decision
  const id = useId()
  const values = voting?.values ?? []
  const changes = values.filter(({ asked }) => asked)
  const frozen = Object.entries(decision.frozen ?? {}).filter(([name]) => !fields?.some((field) => field.name === name))
  return (
    <section key={`${url} ${decision.seq}`} className={styles.card} aria-labelledby={id}>
      <header>
        <h2 id={id}>{decision.title ?? decision.state}</h2>
        {decision.askedBy && <p>For {decision.askedBy}</p>}
        <p>
          Asked {decision.approvers?.length ? `of ${decision.approvers.join(', ')} ` : ''}
          <Time at={decision.createdAt} />
        </p>
        {dueAt && (
          <p>
            Due <Time at={dueAt} />. If nobody has decided by then,{' '}
            {timeoutTo ? `the session goes to ${timeoutTo}` : 'the call is rejected'}.
          </p>
        )}
      </header>
      {decision.filledIn || call ? <p className={styles.text}>{instructions}</p> : <Markdown>{instructions}</Markdown>}
      {fields && changes.length > 0 && (
        <Notice tone="warning" title="A voter has changed values since this was asked">
          <ExactValues label="Changes" values={changes} />
        </Notice>
      )}
      {call && (
        <div className={styles.terms}>
          {values.length > 0 ? <ExactValues label="Arguments" values={values} /> : <p>The call has no arguments.</p>}
        </div>
      )}
      {fields && voting?.whyNot && <ExactValues label="Fields" values={values} />}
      {frozen.length > 0 && (
        <div className={styles.terms}>
          <p>The agent cannot change these values after you decide.</p>
          <Frozen values={Object.fromEntries(frozen)} />
        </div>
      )}
      {decision.lasts && <Notice title="Your decision holds for the rest of this session" />}
      {evidence?.map((file) => (
        <Evidence key={file.path} sessionUrl={url} seq={decision.seq} file={file} />
      ))}
      {voting && <Standing decision={decision} voting={voting} />}
      {voting && !voting.whyNot && <DecisionAnswer url={url} decision={decision} voting={voting} busy={busy} />}
    </section>
  )
}

/** The votes so far, and whatever keeps the reader or everyone from deciding. */
function Standing({ decision: { quorum, transitions }, voting }: { decision: Schemas['Decision']; voting: Schemas['Voting'] }) {
  const { votes, needed, refusal, stuck, whyNot } = voting
  const { account } = useAccount()
  return (
    <>
      {quorum && (
        <div className={styles.terms}>
          <p>
            <strong>
              {quorum - needed} of {quorum} votes.
            </strong>{' '}
            {quorum} different people must make the same choice.
            {transitions?.some(({ type }) => type === 'reject') && ' One rejection ends it.'}
          </p>
          {votes && <Votes votes={votes} />}
        </div>
      )}
      {refusal && (
        <Notice tone="warning" title="The last answer could not be followed">
          {refusal}
        </Notice>
      )}
      {stuck && (
        <Notice tone="warning" title="This decision is stuck">
          {stuck}
        </Notice>
      )}
      {whyNot && <Notice title="You cannot decide this">{whyNot}</Notice>}
      {votes?.some((vote) => vote.member === account.email && !vote.void) && (
        <Notice title="You have voted">You can change your vote until the decision is made.</Notice>
      )}
    </>
  )
}
