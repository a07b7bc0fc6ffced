import { useState } from 'react'
import { useEnvironment, type Schemas } from '../api'
import { Field, FormDialog, TextareaField, TextField } from '../ui'
import { attach, mention } from './attachments'
import { sessionAt, useFire } from './fire'
import { parseJson } from './Inputs'
import styles from './Session.module.css'

export function Deliver({ session, onClose }: { session: Schemas['SessionDetail']; onClose: () => void }) {
  const { url } = useEnvironment()
  const fire = useFire()
  const [trigger, setTrigger] = useState('manual')
  const [message, setMessage] = useState('')
  const [json, setJson] = useState('')
  const [picked, setPicked] = useState<File[]>([])
  const deliver = async () => {
    const files = attach(picked, [], session.variables)
    const variables = json.trim() ? parseJson('Variables', json) : undefined
    await fire(
      `${sessionAt(url, session.sessionId)}/deliver`,
      { trigger: trigger.trim(), message: mention(message, files), variables },
      files,
    )
  }
  return (
    <FormDialog title="Deliver an event" description={session.waitReason} submit="Deliver" onSubmit={deliver} onClose={onClose}>
      <TextField
        label="Trigger"
        hint="A name for what happened. It need not be one of the workflow’s triggers."
        required
        mono
        value={trigger}
        onChange={setTrigger}
      />
      <TextareaField label="Message" optional value={message} onChange={setMessage} />
      <TextareaField label="Variables" optional mono placeholder='{"answer": "yes"}' value={json} onChange={setJson} />
      <Field label="Files" optional>
        {(wiring) => (
          <input
            {...wiring}
            type="file"
            multiple
            className={styles.picker}
            onChange={({ target }) => setPicked([...(target.files ?? [])])}
          />
        )}
      </Field>
    </FormDialog>
  )
}
