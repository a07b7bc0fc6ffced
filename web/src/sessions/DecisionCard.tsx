import { Check, RotateCcw, X, type LucideIcon } from 'lucide-react'
import { useId, useState } from 'react'
import { hasStatus, useAction, type Schemas } from '../api'
import { Button, ErrorNotice, Notice, TextareaField, Time, toast } from '../ui'
import { Markdown } from '../ui/Markdown'
import styles from './Decision.module.css'
import { Allows, Frozen } from './DecisionTerms'
import { Evidence } from './Evidence'
import { useFire } from './fire'

interface Props {
  /** Where a root session's routes are. */
  url: string
  decision: Schemas['Decision']
  evidence?: Schemas['Evidence'][] | null
  mayDecide: boolean
  /** The session is running, and takes no decision until it has parked again. */
  busy?: boolean
}

const icons: Partial<Record<string, LucideIcon>> = { approve: Check, reject: X, refine: RotateCcw }

/** A question with its evidence. A later question starts afresh, so that no choice carries over to it. */
export function DecisionCard(props: Props) {
  const { url, decision, evidence, mayDecide } = props
  const id = useId()
  return (
    <section key={`${url} ${decision.seq}`} className={styles.card} aria-labelledby={id}>
      <header>
        <h2 id={id}>{decision.title ?? decision.state}</h2>
        <p>
          Asked {decision.approvers?.length ? `of ${decision.approvers.join(', ')} ` : ''}
          <Time at={decision.createdAt} />
        </p>
      </header>
      <Markdown>{decision.instructions}</Markdown>
      {decision.frozen && (
        <div className={styles.terms}>
          <p>The agent cannot change these values after you decide.</p>
          <Frozen values={decision.frozen} />
        </div>
      )}
      {decision.lasts && <Notice title="Your decision holds for the rest of this session" />}
      {evidence?.map((file) => (
        <Evidence key={file.path} sessionUrl={url} seq={decision.seq} file={file} />
      ))}
      {mayDecide ? (
        <Answer {...props} />
      ) : (
        <Notice title="You are not an approver">
          It takes {decision.approvers?.length ? `${decision.approvers.join(' or ')}, as ` : ''}an operator of this agent.
        </Notice>
      )}
    </section>
  )
}

function Answer({ url, decision: { seq, state, transitions, allows }, busy }: Props) {
  const [chosen, setChosen] = useState<number>()
  const [comment, setComment] = useState('')
  const [name, fire] = [useId(), useFire()]
  const choices = transitions?.filter(({ to }) => to !== state) ?? []
  const decide = useAction(
    (to: string) =>
      fire(`${url}/decide`, { to, seq, comment }).catch((error: unknown) => {
        // The card is about to go, so it cannot say this itself.
        if (hasStatus(error, 409)) toast(`Your decision was not taken. ${(error as Error).message}`, { tone: 'danger' })
        throw error
      }),
    { inline: true, done: 'Your decision was taken' },
  )
  return (
    <form
      className={styles.answer}
      onSubmit={(event) => {
        event.preventDefault()
        const choice = choices[chosen ?? -1]
        if (choice) decide.mutate(choice.to)
      }}
    >
      <fieldset>
        <legend>Your decision</legend>
        {choices.map(({ to, type = '', description }, i) => {
          const Icon = icons[type]
          return (
            <label key={i} data-type={type}>
              <input type="radio" name={name} required checked={chosen === i} onChange={() => setChosen(i)} />
              <span>
                {description ?? to}
                <small>
                  Goes to <code>{to}</code>
                </small>
                <Allows tools={allows?.filter((allowed) => allowed.to === to)} />
              </span>
              {Icon && <Icon />}
            </label>
          )
        })}
      </fieldset>
      <TextareaField
        label="Comment"
        optional
        rows={2}
        maxLength={100_000}
        placeholder="The agent reads it"
        value={comment}
        onChange={setComment}
      />
      <ErrorNotice error={decide.error} />
      <Button type="submit" variant="primary" size="large" busy={decide.isPending || busy} disabled={chosen === undefined}>
        Decide
      </Button>
    </form>
  )
}
