import { ArrowRight, Plus, X } from 'lucide-react'
import { Button, IconButton, Select, Textarea } from '../../ui'
import { appendInState, at, listAt, setInState, textAt } from '../yaml/states'
import { useTyped } from './fields'
import styles from './form.module.css'
import { Conditions } from './Rules'
import type { Edited } from './StateForm'

/** A target that the workflow lacks is still shown. */
export const options = (slugs: string[], chosen: string) =>
  [...new Set([...slugs, chosen])].filter(Boolean).map((slug) => <option key={slug}>{slug}</option>)

export function Transitions({ edited }: { edited: Edited }) {
  const { slug, state, slugs, workflow } = edited
  const transitions = listAt(state, 'transitions')
  const unused = slugs.find((to) => to !== slug && !transitions.some((transition) => textAt(transition, 'to') === to))
  return (
    <fieldset className={styles.transitions}>
      <legend>Transitions</legend>
      {transitions.map((transition, index) => (
        <Transition key={index} {...{ edited, transition, index }} />
      ))}
      {transitions.length === 0 && <p>None, so this state is an end.</p>}
      {workflow.editable && (
        <Button size="small" icon={Plus} onClick={() => workflow.change(appendInState(slug, ['transitions'], { to: unused ?? slug }))}>
          Add transition
        </Button>
      )}
    </fieldset>
  )
}

function Transition({
  edited: { slug, state, slugs, workflow },
  transition,
  index,
}: {
  edited: Edited
  transition: unknown
  index: number
}) {
  const set = (key: string, value: string) => workflow.change(setInState(slug, ['transitions', index, key], value || undefined))
  const [to, human] = [textAt(transition, 'to'), textAt(state, 'type') === 'human']
  const description = useTyped(textAt(transition, 'description'), (text) => set('description', text))
  // The form edits one plain expression. It only shows any other shape, so that no item and no else is lost.
  const when = at(transition, 'when') ?? ''
  const condition = useTyped(textAt(when), (text) => set('when', text))
  const drawn = workflow.graph?.states.find((each) => each.slug === slug)?.transitions[index]
  return (
    <div className={styles.transition} role="group" aria-label={`Transition ${index + 1}`}>
      <div>
        <ArrowRight />
        <Select mono aria-label="To" value={to} onChange={(value) => set('to', value)}>
          {options(slugs, to)}
        </Select>
        {human && (
          <Select
            aria-label="Kind of choice"
            value={textAt(transition, 'type').replace('none', '')}
            onChange={(value) => set('type', value)}
          >
            <option value="">Plain</option>
            <option value="approve">Approve</option>
            <option value="refine">Refine</option>
            <option value="reject">Reject</option>
          </Select>
        )}
        {workflow.editable && (
          <IconButton
            size="small"
            icon={X}
            label={`Remove the transition to ${to}`}
            onClick={() => workflow.change(setInState(slug, ['transitions', index]))}
          />
        )}
      </div>
      <Textarea
        rows={1}
        aria-label={human ? 'Label' : 'When'}
        aria-invalid={(human && !description.value) || undefined}
        placeholder={human ? 'Description, which labels this choice' : 'Description: when to go there'}
        {...description}
      />
      {typeof when === 'string' ? (
        (workflow.editable || when) && (
          <Textarea mono rows={1} aria-label="Condition" placeholder="Only if, such as vars.amount <= 100" {...condition} />
        )
      ) : (
        <Conditions conditions={drawn?.to === to ? drawn.when : undefined} />
      )}
    </div>
  )
}
