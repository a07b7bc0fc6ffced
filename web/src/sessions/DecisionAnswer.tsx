import { Check, Pencil, RotateCcw, X, type LucideIcon } from 'lucide-react'
import { useId, useState } from 'react'
import { hasStatus, useAction, type Schemas } from '../api'
import { Button, ErrorNotice, TextareaField, toast } from '../ui'
import styles from './Decision.module.css'
import { Allows } from './DecisionTerms'
import { editables, ValueEditors, variablesOf, type Edits } from './DecisionValues'
import { useFire } from './fire'

interface Props {
  url: string
  decision: Schemas['Decision']
  voting: Schemas['Voting']
  busy?: boolean
}

const icons: Partial<Record<string, LucideIcon>> = { approve: Check, reject: X, refine: RotateCcw }

/** The form with which a person decides, or casts one of the votes. */
export function DecisionAnswer({ url, decision, voting, busy }: Props) {
  const { seq, state, transitions, allows, call, fields, conditions, quorum } = decision
  const choices = transitions?.filter(({ to }) => call ?? to !== state) ?? []
  const values = editables(voting.values ?? [], fields)
  // If another voter changes a value, the choice is cleared, so that nobody votes for what they have not seen.
  const shown = JSON.stringify(values.map(({ json }) => json))
  const [picked, setPicked] = useState<{ index: number; shown: string }>()
  const chosen = picked?.shown === shown ? choices[picked.index] : undefined
  const [edits, setEdits] = useState<Edits>(new Map())
  const [editing, setEditing] = useState(!call)
  const [comment, setComment] = useState('')
  const [name, fire] = [useId(), useFire()]

  const decide = useAction(
    async ({ to, type }: (typeof choices)[number]) => {
      const variables = type === 'reject' ? '{}' : variablesOf(values, edits, Object.keys(voting.variables ?? {}))
      const body = `{"variables":${variables},${JSON.stringify({ to, seq, comment }).slice(1)}`
      await fire(`${url}/decide`, body).catch((error: unknown) => {
        // The card may be about to go, so it cannot say this itself.
        if (hasStatus(error, 409)) toast(`Your decision was not taken. ${(error as Error).message}`, { tone: 'danger' })
        throw error
      })
      setPicked(undefined)
      setEdits(new Map())
    },
    { inline: true, done: quorum ? 'Your vote was counted' : 'Your decision was taken' },
  )
  return (
    <form
      className={styles.answer}
      noValidate={chosen?.type === 'reject' || chosen?.type === 'refine'}
      onSubmit={(event) => {
        event.preventDefault()
        if (chosen) decide.mutate(chosen)
      }}
    >
      {editing && <ValueEditors all={values} edits={edits} onChange={setEdits} />}
      {!editing && values.length > 0 && (
        <div>
          <Button size="small" icon={Pencil} onClick={() => setEditing(true)}>
            Change the arguments
          </Button>
        </div>
      )}
      {edits.size > 0 && voting.votes?.some((vote) => !vote.void) && (
        <p className="muted small">If you change a value, the votes so far no longer count.</p>
      )}
      <fieldset>
        <legend>Your decision</legend>
        {choices.map((choice, index) => {
          const { to, type = '', description } = choice
          const Icon = icons[type]
          return (
            <label key={index} data-type={type}>
              <input type="radio" name={name} required checked={chosen === choice} onChange={() => setPicked({ index, shown })} />
              <span>
                {description ?? to}
                {!call && (
                  <small>
                    Goes to <code>{to}</code>
                  </small>
                )}
                {conditions?.[to] && (
                  <small>
                    Only if <code>{conditions[to]}</code>
                  </small>
                )}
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
      <Button type="submit" variant="primary" size="large" busy={decide.isPending || busy} disabled={!chosen}>
        {quorum && chosen?.type !== 'reject' ? 'Vote' : 'Decide'}
      </Button>
    </form>
  )
}
