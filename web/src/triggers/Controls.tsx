import { History, Pause, Play, Radio, RefreshCw, Terminal, Zap } from 'lucide-react'
import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, envRoute, useAction, useEnvironment, type Schemas } from '../api'
import { sessionAt, useFire } from '../sessions/fire'
import { Button, confirm, IconButton } from '../ui'
import { Deliveries } from './Deliveries'
import { HowToCall } from './HowToCall'

type Trigger = Schemas['Trigger']

const route = `${envRoute}/triggers/{workflow}/{id}` as const

function ScheduleSwitch({ trigger: { workflow, id, status } }: { trigger: Trigger }) {
  const { environment, path } = useEnvironment()
  const params = { path: { ...path, workflow, id } }
  const pause = useAction(() => api.POST(`${route}/pause`, { params }), { done: `${id} is paused` })
  const inherited = environment.parent ? `, and those that it inherits from ${environment.parent}` : ''
  const turnOn = () =>
    confirm({
      title: `Turn ${id} on?`,
      text: `From its next time on, it starts production sessions with the credentials of ${environment.name}${inherited}. The times that it missed do not fire.`,
      action: 'Turn on',
      done: `${id} is on`,
      run: () => api.POST(`${route}/resume`, { params }),
    })
  return status === 'paused' ? (
    <Button size="small" icon={Play} aria-label={`Turn on ${id}`} onClick={() => void turnOn()}>
      Turn on
    </Button>
  ) : (
    <Button size="small" icon={Pause} aria-label={`Pause ${id}`} busy={pause.isPending} onClick={() => pause.mutate()}>
      Pause
    </Button>
  )
}

function RunNow({ trigger: { workflow, id, listeningUntil } }: { trigger: Trigger }) {
  const { url, href } = useEnvironment()
  const [fire, navigate] = [useFire(), useNavigate()]
  const run = () =>
    confirm({
      title: `Run ${id} now?`,
      text: `It starts a ${listeningUntil ? 'testing' : 'production'} session, as the schedule would. The next scheduled time stays as it is.`,
      action: 'Run now',
      run: async () => {
        const { sessionId } = await fire(`${url}/triggers/${workflow}/${encodeURIComponent(id)}/run`)
        await navigate(sessionAt(href, sessionId))
      },
    })
  return <IconButton size="small" icon={Zap} label={`Run ${id} now`} onClick={() => void run()} />
}

function Listen({ trigger: { workflow, id, listeningUntil } }: { trigger: Trigger }) {
  const params = { path: { ...useEnvironment().path, workflow, id } }
  const stop = useAction(() => api.DELETE(`${route}/listen`, { params }))
  const listen = () =>
    confirm({
      title: `Listen to ${id}?`,
      text: 'If it fires within 10 minutes, that one firing runs on the draft as a testing session, and production does not get it.',
      action: 'Listen',
      run: () => api.POST(`${route}/listen`, { params }),
    })
  return listeningUntil ? (
    <IconButton size="small" icon={Radio} aria-pressed label={`Stop listening to ${id}`} onClick={() => stop.mutate()} />
  ) : (
    <IconButton size="small" icon={Radio} label={`Listen to ${id}`} onClick={() => void listen()} />
  )
}

/** What a member may do with a deployed trigger. */
export function Controls({ trigger }: { trigger: Trigger }) {
  const { path, can } = useEnvironment()
  const { workflow, id, type, status, url } = trigger
  const [opened, setOpened] = useState<'deliveries' | 'call'>()
  const close = () => setOpened(undefined)
  const scheduled = type === 'schedule' && (status === 'active' || status === 'paused')
  const rotate = () =>
    confirm({
      title: `Give ${id} a new URL?`,
      text: 'The old URL stops working at once, so whatever calls it needs the new one.',
      action: 'Rotate URL',
      danger: true,
      done: 'The webhook has a new URL',
      run: () => api.POST(`${route}/rotate`, { params: { path: { ...path, workflow, id } } }),
    })
  return (
    <>
      {url && <IconButton size="small" icon={Terminal} label={`How to call ${id}`} onClick={() => setOpened('call')} />}
      {type === 'webhook' && (
        <IconButton size="small" icon={History} label={`Deliveries to ${id}`} onClick={() => setOpened('deliveries')} />
      )}
      {can('session:run') && scheduled && <RunNow trigger={trigger} />}
      {can('session:run') && (scheduled || url) && <Listen trigger={trigger} />}
      {can('agent:write') && url && (
        <IconButton size="small" icon={RefreshCw} label={`Rotate the URL of ${id}`} onClick={() => void rotate()} />
      )}
      {can('agent:write') && scheduled && <ScheduleSwitch trigger={trigger} />}
      {opened === 'deliveries' && <Deliveries trigger={trigger} onClose={close} />}
      {opened === 'call' && <HowToCall trigger={trigger} onClose={close} />}
    </>
  )
}
