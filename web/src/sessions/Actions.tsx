import { CircleStop, Trash2 } from 'lucide-react'
import { useNavigate } from 'react-router'
import { api, envRoute, useEnvironment, type Schemas } from '../api'
import { Button, confirm, IconButton, unguarded } from '../ui'
import { sessionAt, useFire } from './fire'
import { MakeCase } from './MakeCase'
import { Replay } from './Replay'
import { isOpen } from './Status'

export function Actions({ session }: { session: Schemas['SessionDetail'] }) {
  const { path, url, href, agent, can } = useEnvironment()
  const [navigate, fire, id] = [useNavigate(), useFire(), session.sessionId]
  const cancel = () =>
    confirm({
      title: 'Cancel this session?',
      text: 'It ends as cancelled, and what is queued for it is dropped. What its tools have done stays done.',
      action: 'Cancel session',
      danger: true,
      run: () => fire(`${sessionAt(url, id)}/cancel`),
    })
  const remove = () =>
    confirm({
      title: 'Delete this session?',
      text: 'Its transcript, files, sub-workflows and replays are deleted too. This cannot be undone.',
      action: 'Delete',
      danger: true,
      done: 'The session is deleted',
      run: async () => {
        await api.DELETE(`${envRoute}/sessions/{id}`, { params: { path: { ...path, id } } })
        await navigate(`${href}/sessions`, unguarded)
      },
    })
  return (
    <>
      {isOpen(session) && (
        <Button icon={CircleStop} onClick={() => void cancel()}>
          Cancel
        </Button>
      )}
      <Replay id={id} />
      {can('agent:write') && agent.kind === 'agent' && <MakeCase id={id} />}
      <IconButton icon={Trash2} label="Delete" onClick={() => void remove()} />
    </>
  )
}
