import { FlaskConical } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useEnvironment, type Schemas } from '../api'
import { folderOf } from '../editor/files'
import { Button, count, Dialog, FormDialog, LinkButton, Notice, TextField } from '../ui'
import styles from './Session.module.css'

function Made({ made: { workflow, path, fixtures }, onClose }: { made: Schemas['MadeCase']; onClose: () => void }) {
  const { href } = useEnvironment()
  const file = encodeURIComponent(path.slice(folderOf(workflow).length))
  return (
    <Dialog
      title="The case is in the draft"
      description="It asserts what happened in the session. If that was wrong, change it to what should have happened."
      footer={
        <LinkButton variant="primary" to={`${href}/workflows/${workflow}?file=${file}`}>
          Open the case
        </LinkButton>
      }
      onClose={onClose}
    >
      <Notice tone="success">
        Saved as <code>{path}</code>
        {fixtures.length > 0 && `, with ${count(fixtures.length, 'file')} from the session`}.
      </Notice>
    </Dialog>
  )
}

function CaseDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const { path } = useEnvironment()
  const [name, setName] = useState('')
  const [made, setMade] = useState<Schemas['MadeCase']>()
  const make = async () => {
    const params = { path: { ...path, id } }
    setMade(await body(api.POST(`${envRoute}/sessions/{id}/case`, { params, body: { id: name.trim() || undefined } })))
  }
  if (made) return <Made made={made} onClose={onClose} />
  return (
    <FormDialog
      title="Make a test from this session"
      description="A new case repeats the session’s messages and decisions. Calls to outside tools get the answers that they got here."
      submit="Make the test"
      onSubmit={make}
      onClose={onClose}
    >
      <TextField
        label="Name"
        optional
        mono
        hint="Lowercase letters, digits and hyphens. By default it comes from the session’s title or id."
        value={name}
        onChange={setName}
      />
      <Notice tone="warning">
        The session’s messages, files and tool results are copied into the draft. Erasing the session does not remove that copy, so take out
        any personal data before you publish.
      </Notice>
    </FormDialog>
  )
}

export function MakeCase({ id }: { id: string }) {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button icon={FlaskConical} aria-label="Make a test" onClick={() => setOpen(true)}>
        <span className={styles.minor}>Make a test</span>
      </Button>
      {open && <CaseDialog id={id} onClose={() => setOpen(false)} />}
    </>
  )
}
