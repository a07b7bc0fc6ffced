import { useState } from 'react'
import { api, body, type Schemas } from '../api'
import { Checkbox, Copyable, FormDialog, Loaded, Notice, ShownOnce, Stack, TextField } from '../ui'
import { builtIn, useGroups, useMayManage } from './access'

export function Invite({ onClose }: { onClose: () => void }) {
  const mayManage = useMayManage()
  const all = useGroups()
  const [email, setEmail] = useState('')
  const [groups, setGroups] = useState<string[]>([])
  const [made, setMade] = useState<Schemas['Invitation']>()
  if (made) {
    return (
      <ShownOnce
        title={made.mailed ? `The link was mailed to ${made.email}` : `Send this link to ${made.email}`}
        description="The link works once, for 7 days, and is shown only now."
        onClose={onClose}
      >
        {made.mailError && <Notice tone="danger">{made.mailError}</Notice>}
        <Copyable label="the link" text={made.url ?? ''} />
      </ShownOnce>
    )
  }
  const choice = ({ slug, name }: Schemas['Group']) => (
    <Checkbox
      key={slug}
      label={name}
      hint={builtIn[slug]}
      checked={groups.includes(slug)}
      onChange={(on) => setGroups(on ? [...groups, slug] : groups.filter((other) => other !== slug))}
    />
  )
  return (
    <FormDialog
      title="Invite a member"
      submit="Create link"
      onSubmit={async () => setMade(await body(api.POST('/invitations', { body: { email, groups } })))}
      onClose={onClose}
    >
      <TextField label="E-mail address" type="email" required value={email} onChange={setEmail} />
      <Stack gap={2} role="group" aria-label="Groups">
        <p className="muted small">The groups that they join. Without a group, they have no access to any agent.</p>
        <Loaded query={all}>{(loaded) => loaded.filter(({ slug }) => mayManage(slug)).map(choice)}</Loaded>
      </Stack>
    </FormDialog>
  )
}
