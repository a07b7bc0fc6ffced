import { Columns, SelectField, TextField } from '../../ui'
import { at, textAt } from '../yaml/data'
import { requester, setInState } from '../yaml/states'
import { useTyped, useTypedNumber } from './fields'
import { List } from './Lists'
import type { Edited } from './StateForm'
import { options } from './Transitions'

/** A state of another type that still has one of these keys shows them too, so that they can be removed. */
export const hasDecision = (state: unknown) =>
  textAt(state, 'type') === 'human' || ['approvers', 'fields', 'quorum', 'notBy', 'timeout'].some((key) => at(state, key) !== undefined)

/** Who decides a human state, and what happens if nobody does. */
export function Decision({ edited }: { edited: Edited }) {
  const { slug, state, slugs, workflow } = edited
  const { change, graph } = workflow
  const others = slugs.filter((other) => other !== slug)
  const humans = others.filter((other) => graph?.states.some((each) => each.slug === other && each.type === 'human'))
  const quorum = useTypedNumber(at(state, 'quorum'), (value) => change(setInState(slug, ['quorum'], value)))
  const after = useTyped(textAt(state, 'timeout', 'after'), (text) => change(setInState(slug, ['timeout', 'after'], text)))
  const timesOut = at(state, 'timeout') !== undefined
  const setTarget = (to: string) =>
    change(timesOut && to ? setInState(slug, ['timeout', 'to'], to) : setInState(slug, ['timeout'], to ? { after: '24h', to } : undefined))
  return (
    <>
      <List edited={edited} path={['approvers']} label="Approvers" noun="an email or group:slug" />
      <Columns gap={3}>
        <TextField label="Quorum" hint="How many people must agree." placeholder="1" {...quorum} />
        <List edited={edited} path={['notBy']} label="Not by" noun="requester or a state" suggestions={[requester, ...humans]} />
      </Columns>
      <Columns gap={3}>
        <SelectField label="If nobody decides" value={textAt(state, 'timeout', 'to')} onChange={setTarget}>
          <option value="">Keep waiting</option>
          {options(others, textAt(state, 'timeout', 'to'))}
        </SelectField>
        {timesOut && <TextField label="After" hint="Such as 15m, 24h or 7d." {...after} />}
      </Columns>
      <List edited={edited} path={['fields']} label="Fields" noun="a variable" hint="Variables that the person may change." />
    </>
  )
}
