import type { ComponentProps } from 'react'
import { Columns, SelectField, TextField } from '../../ui'
import { at, keysAt, textAt } from '../yaml/data'
import type { Value } from '../yaml/render'
import { setInState } from '../yaml/states'
import { Chips, useTyped } from './fields'
import styles from './form.module.css'
import type { Edited } from './StateForm'
import { options } from './Transitions'

/** The types that a server fires, and the keys that only each of them takes. */
const keysOfType: Partial<Record<string, string[]>> = {
  webhook: ['connection', 'when', 'dedupe', 'status'],
  schedule: ['cron', 'timezone'],
  mcp: [],
}

interface Props {
  edited: Edited
  id: string
}

const setKey = ({ edited, id }: Props, key: string, value?: Value) => setInState(edited.slug, ['triggers', id, key], value)

/** One of a trigger's keys that holds text. A value of another shape, such as a list of conditions, is left to the YAML. */
function KeyField({ edited, id, name, ...field }: Props & { name: string } & Omit<ComponentProps<typeof TextField>, 'value' | 'onChange'>) {
  const written = at(edited.state, 'triggers', id, name)
  const typed = useTyped(textAt(written), (text) => edited.workflow.change(setKey({ edited, id }, name, text || undefined)))
  if (written === undefined || written === null || typeof written === 'string') return <TextField {...field} {...typed} />
  return <TextField {...field} {...typed} disabled placeholder="Edit this one in the YAML" />
}

function WebhookFields(props: Props) {
  const { state, workflow } = props.edited
  const [guard, status] = [textAt(state, 'triggers', props.id, 'connection'), at(state, 'triggers', props.id, 'status')]
  return (
    <>
      <Columns gap={3}>
        <SelectField label="Guard" value={guard} onChange={(slug) => workflow.change(setKey(props, 'connection', slug || undefined))}>
          <option value="">Only its secret URL</option>
          {options(workflow.completions?.connections ?? [], guard)}
        </SelectField>
        <SelectField
          label="Answer with"
          value={status === 200 ? '200' : ''}
          onChange={(chosen) => workflow.change(setKey(props, 'status', chosen ? 200 : undefined))}
        >
          <option value="">202 Accepted</option>
          <option value="200">200 OK</option>
        </SelectField>
      </Columns>
      <KeyField {...props} name="when" label="Only when" hint="Other requests are dropped." placeholder="payload.action == 'opened'" />
      <Columns gap={3}>
        <KeyField {...props} name="session" label="Session from" placeholder="ticket.id" />
        <KeyField {...props} name="message" label="Message from" placeholder="ticket.text" />
      </Columns>
      <KeyField
        {...props}
        name="dedupe"
        label="Know a redelivery by"
        hint="A path into the payload, or header.<name>. Leave it empty for GitHub, Stripe and Slack."
      />
    </>
  )
}

function TriggerForm(props: Props) {
  const { edited, id } = props
  const type = textAt(edited.state, 'triggers', id, 'type').trim().toLowerCase()
  const setType = (chosen: string) => {
    const outdated = (keysOfType[type] ?? []).filter((key) => at(edited.state, 'triggers', id, key) !== undefined)
    const changes = [...outdated.map((key) => setKey(props, key)), setKey(props, 'type', chosen || undefined)]
    // Removing a trigger's last key would remove the trigger.
    const isBare = !chosen && keysAt(edited.state, 'triggers', id).length === changes.length
    return edited.workflow.change(
      isBare ? setInState(edited.slug, ['triggers', id], null) : (text) => changes.reduce((changed, change) => change(changed), text),
    )
  }
  return (
    <section className={styles.trigger} aria-label={`Trigger ${id}`}>
      <SelectField label={`Type of ${id}`} value={type} onChange={setType}>
        <option value="">Started by hand or by the API</option>
        {options(Object.keys(keysOfType), type)}
      </SelectField>
      {type === 'webhook' && <WebhookFields {...props} />}
      {type === 'schedule' && (
        <Columns gap={3}>
          <KeyField {...props} name="cron" label="Cron line" hint="Such as 0 9 * * 1-5, or @daily." />
          <KeyField {...props} name="timezone" label="Time zone" hint="Such as Europe/Berlin." placeholder="UTC" />
        </Columns>
      )}
    </section>
  )
}

export function Triggers({ edited }: { edited: Edited }) {
  const { slug, state, workflow } = edited
  const ids = keysAt(state, 'triggers')
  const builtIn = ['manual', 'chat']
  return (
    <>
      <Chips
        label="Triggers"
        noun="a trigger"
        hint="When one of these triggers fires, a session starts in this state."
        suggestions={builtIn}
        chips={ids.map((name) => ({ name, detail: textAt(state, 'triggers', name, 'type') }))}
        editable={workflow.editable}
        onAdd={(id) => workflow.change(setInState(slug, ['triggers', id], null))}
        onRemove={(index) => workflow.change(setInState(slug, ['triggers', ids[index] ?? '']))}
      />
      {ids
        .filter((id) => !builtIn.includes(id) || at(state, 'triggers', id, 'type') !== undefined)
        .map((id) => (
          <TriggerForm key={id} edited={edited} id={id} />
        ))}
    </>
  )
}
