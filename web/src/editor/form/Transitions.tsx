import { ArrowRight, Plus, SlidersHorizontal, X } from 'lucide-react'
import { useState } from 'react'
import { Button, FormDialog, IconButton, Select, Textarea } from '../../ui'
import { at, listAt, textAt } from '../yaml/data'
import { appendInState, setInState } from '../yaml/states'
import { ConditionFields, conditionsOf, whenOf } from './ConditionFields'
import { useEntry, withKeys } from './dialog'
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

interface Props {
  edited: Edited
  transition: unknown
  index: number
}

function ConditionsDialog({ edited: { slug, workflow }, index, onClose }: { edited: Edited; index: number; onClose: () => void }) {
  const { entry, write } = useEntry(workflow, ['states', slug, 'transitions', index])
  const written = at(entry, 'when')
  const [conditions, setConditions] = useState(conditionsOf(written))
  return (
    <FormDialog
      title={`Limit the transition to ${textAt(entry, 'to')}`}
      size="medium"
      submit="Apply"
      onSubmit={() => write(withKeys(entry, { when: whenOf(conditions, written) }))}
      onClose={onClose}
    >
      <ConditionFields label="Only if" example="vars.amount <= 100" value={conditions} onChange={setConditions} />
    </FormDialog>
  )
}

function Transition({ edited, transition, index }: Props) {
  const { slug, state, slugs, workflow } = edited
  const set = (key: string, value: string) => workflow.change(setInState(slug, ['transitions', index, key], value || undefined))
  const [to, human] = [textAt(transition, 'to'), textAt(state, 'type') === 'human']
  const description = useTyped(textAt(transition, 'description'), (text) => set('description', text))
  const [limiting, setLimiting] = useState(false)
  // One plain expression is edited in place, and any other shape in a dialog.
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
          <IconButton size="small" icon={SlidersHorizontal} label={`Limit the transition to ${to}`} onClick={() => setLimiting(true)} />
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
      {limiting && <ConditionsDialog edited={edited} index={index} onClose={() => setLimiting(false)} />}
    </div>
  )
}
