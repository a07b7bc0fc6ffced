import { Repeat } from 'lucide-react'
import { useState } from 'react'
import { Link, useNavigate } from 'react-router'
import { useEnvironment, type Schemas } from '../api'
import { Button, Checkbox, FormDialog, Notice } from '../ui'
import { sessionAt, useFire } from './fire'

function ReplayDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const { url, href } = useEnvironment()
  const [navigate, fire] = [useNavigate(), useFire()]
  const [live, setLive] = useState(false)
  const replay = async () => {
    const { sessionId } = await fire(`${sessionAt(url, id)}/replay`, { live })
    onClose()
    await navigate(sessionAt(href, sessionId))
  }
  return (
    <FormDialog
      title="Replay on the draft?"
      description={
        live
          ? 'A new testing session gets the same messages and files. Its tools run for real, so a payment is made again.'
          : 'A new testing session gets the same messages, files and decisions. Calls that act get their recorded answers, and nothing outside changes.'
      }
      submit={live ? 'Replay for real' : 'Replay'}
      danger={live}
      onSubmit={replay}
      onClose={onClose}
    >
      <Checkbox
        label="Run the tools for real"
        hint="It then stops at each human state for a new decision."
        checked={live}
        onChange={setLive}
      />
    </FormDialog>
  )
}

export function Replay({ id }: { id: string }) {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button icon={Repeat} onClick={() => setOpen(true)}>
        Replay
      </Button>
      {open && <ReplayDialog id={id} onClose={() => setOpen(false)} />}
    </>
  )
}

/** Keeps a replay's transcript from being read as a real payment or a real approval. */
export function ReplayNotice({ session: { replay } }: { session: Schemas['SessionDetail'] }) {
  const { href } = useEnvironment()
  if (!replay) return null
  return (
    <Notice tone={replay.live ? 'warning' : 'accent'} icon={Repeat}>
      This is a {replay.live && 'live '}replay of <Link to={sessionAt(href, replay.of)}>{replay.of}</Link>.{' '}
      {replay.live
        ? 'Its tools run for real, and its decisions are made anew.'
        : 'It changes nothing outside. Its decisions are copies, and do not count as approvals.'}
    </Notice>
  )
}
