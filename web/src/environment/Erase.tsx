import { useState } from 'react'
import { api, body, envRoute, useEnvironment, type Schemas } from '../api'
import { Button, Card, confirm, count, Notice, Segmented, TextareaField, TextField } from '../ui'

const kinds = [
  { value: 'tenant', label: 'A tenant' },
  { value: 'sessions', label: 'Some sessions' },
]

export function Erase() {
  const { environment, path } = useEnvironment()
  const [kind, setKind] = useState('tenant')
  const [typedTenant, setTypedTenant] = useState('')
  const [typedIds, setTypedIds] = useState('')
  const [erased, setErased] = useState<Schemas['Erased']>()
  const [byTenant, tenant] = [kind === 'tenant', typedTenant.trim()]
  const sessions = [...new Set(typedIds.split('\n').map((id) => id.trim()))].filter(Boolean)
  const erase = () =>
    confirm({
      title: byTenant ? `Erase the sessions of ${tenant}?` : `Erase ${count(sessions.length, 'session')}?`,
      text: 'Their replays and the sessions that they started are erased too. This cannot be undone.',
      action: 'Erase',
      danger: true,
      typed: environment.name,
      run: async () => {
        setErased(await body(api.POST(`${envRoute}/erase`, { params: { path }, body: byTenant ? { tenant } : { sessions } })))
        setTypedTenant('')
        setTypedIds('')
      },
    })
  return (
    <Card
      title="Erasure"
      description="Removes the messages, variables, files and evidence of sessions, and the comments and values on their receipts. Who decided and when stays, as does the spend."
      footer={
        <>
          <p>Files in Storage, tests made from a session, and earlier backups are not erased.</p>
          <Button variant="danger" disabled={byTenant ? !tenant : sessions.length === 0} onClick={() => void erase()}>
            Erase
          </Button>
        </>
      }
    >
      <Segmented label="What to erase" options={kinds} value={kind} onChange={setKind} />
      {byTenant ? (
        <TextField label="Tenant id" mono value={typedTenant} onChange={setTypedTenant} />
      ) : (
        <TextareaField label="Session ids" hint="One on each line, and up to 1,000." mono value={typedIds} onChange={setTypedIds} />
      )}
      {erased && (
        <div role="status">
          <Notice
            tone={erased.done > 0 && erased.missing.length === 0 ? 'success' : 'warning'}
            title={`Erased ${count(erased.done, 'session')}`}
          >
            {erased.missing.length > 0 && `Not found: ${erased.missing.join(', ')}. `}
            Any receipts of matching sessions that were deleted earlier are erased too.
          </Notice>
        </div>
      )}
    </Card>
  )
}
