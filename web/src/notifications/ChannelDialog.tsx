import { useState } from 'react'
import { api, body, envRoute, useEnvironment } from '../api'
import { Checkbox, Copyable, FormDialog, SelectField, ShownOnce, Stack, TextField } from '../ui'
import { eventLabels, type Channel } from './events'

const blank: Channel = { name: '', kind: 'slack', events: Object.keys(eventLabels), hideValues: false, testing: false }

interface Props {
  /** Without it, the dialog adds a channel. */
  channel?: Channel
  taken: string[]
  onClose: () => void
}

export function ChannelDialog({ channel, taken, onClose }: Props) {
  const { path } = useEnvironment()
  const [form, setForm] = useState({
    url: '',
    approvers: false,
    ...(channel ?? blank),
    to: channel?.to?.join(', ') ?? '',
    newSecret: false,
  })
  const [secret, setSecret] = useState<string>()
  const set = (change: Partial<typeof form>) => setForm({ ...form, ...change })
  const { name, kind, url, approvers, hideValues, testing, newSecret } = form
  const to = form.to.split(/[,;]/).filter((address) => address.trim())
  const onlyApprovers = kind === 'email' && approvers && to.length === 0
  const offered = Object.entries(eventLabels).filter(([event]) => !onlyApprovers || event === 'decision.requested')

  const save = async () => {
    const events = offered.map(([event]) => event).filter((event) => form.events.includes(event))
    if (events.length === 0) throw new Error('Choose at least one event.')
    if (!channel && taken.includes(name)) throw new Error(`There is a channel named ${name} already.`)
    const change = { kind, events, hideValues, testing, ...(kind === 'email' ? { to, approvers } : { url, newSecret }) }
    const saved = await body(api.PUT(`${envRoute}/channels/{channel}`, { params: { path: { ...path, channel: name } }, body: change }))
    setSecret(saved.secret)
  }
  if (secret) {
    return (
      <ShownOnce title="Copy the secret" description="The receiver verifies each request with it. It is shown only now." onClose={onClose}>
        <Copyable label="the secret" text={secret} />
      </ShownOnce>
    )
  }
  return (
    <FormDialog
      title={channel ? `Edit ${name}` : 'Add a channel'}
      description="It applies at once, and only in this environment."
      submit="Save channel"
      onSubmit={save}
      onClose={onClose}
    >
      {!channel && (
        <>
          <TextField label="Name" required maxLength={64} placeholder="finance" value={name} onChange={(name) => set({ name })} />
          <SelectField label="Send to" value={kind} onChange={(kind) => set({ kind: kind as Channel['kind'], url: '' })}>
            <option value="slack">Slack</option>
            <option value="email">E-mail</option>
            <option value="webhook">A signed webhook</option>
          </SelectField>
        </>
      )}
      {kind === 'slack' && (
        <TextField
          label="Incoming webhook’s URL"
          hint={
            channel ? 'Leave it empty to keep the stored one.' : 'Your Slack app gives it. It is stored encrypted, and never shown again.'
          }
          type="password"
          autoComplete="off"
          required={!channel}
          value={url}
          onChange={(url) => set({ url })}
        />
      )}
      {kind === 'email' && (
        <>
          <TextField label="Addresses" hint="Separated by commas." required={!approvers} value={form.to} onChange={(to) => set({ to })} />
          <Checkbox label="Also mail each decision to its approvers" checked={approvers} onChange={(approvers) => set({ approvers })} />
        </>
      )}
      {kind === 'webhook' && (
        <TextField
          label="URL"
          type="url"
          required
          placeholder="https://hooks.example.com/archmax"
          value={url}
          onChange={(url) => set({ url })}
        />
      )}
      <Stack gap={2} role="group" aria-label="Events">
        <p className="muted small">Send a message when</p>
        {offered.map(([event, label]) => (
          <Checkbox
            key={event}
            label={label}
            checked={form.events.includes(event)}
            onChange={(on) => set({ events: on ? [...form.events, event] : form.events.filter((other) => other !== event) })}
          />
        ))}
      </Stack>
      <Stack gap={2} role="group" aria-label="Options">
        <p className="muted small">Options</p>
        <Checkbox
          label="Hide values"
          hint="Leaves out amounts, arguments, instructions and the reason for a failure."
          checked={hideValues}
          onChange={(hideValues) => set({ hideValues })}
        />
        <Checkbox label="Include testing sessions" checked={testing} onChange={(testing) => set({ testing })} />
        {channel?.kind === 'webhook' && (
          <Checkbox
            label="Make a new secret"
            hint="The old one ends at once."
            checked={newSecret}
            onChange={(newSecret) => set({ newSecret })}
          />
        )}
      </Stack>
    </FormDialog>
  )
}
