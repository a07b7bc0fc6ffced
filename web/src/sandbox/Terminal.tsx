import { Lock, SquareTerminal } from 'lucide-react'
import { api, body, envRoute, useAction, useEnvironment, useGet, type Schemas } from '../api'
import { Button, Card, Empty, Loaded, Notice } from '../ui'
import { Console } from './Console'
import type { Place } from './place'
import { SandboxSettings } from './Settings'
import { Snapshots } from './Snapshots'
import { Variables } from './Variables'

const route = `${envRoute}/terminal` as const
const description = "The Linux machine that this environment's sessions run commands on."

function usePlace(): Place {
  const { path, url } = useEnvironment()
  const params = { path }
  return {
    route,
    path: { ...path, kit: '' },
    url: `${url}/terminal`,
    remove: () => api.DELETE(route, { params }),
    // The route replaces every key, so those that stay are sent again. A masked value leaves its variable as it is.
    save: async (change) => {
      const now = await body(api.GET(route, { params }))
      const { image, runtime, initScript, clis, memoryMib, cpus, processes, network, variables } = now
      const changed = change(now)
      const kept = { image, runtime, initScript, clis: clis ?? undefined, memoryMib, cpus, processes, network }
      return api.PUT(route, { params, body: { ...kept, ...changed, variables: { ...variables, ...changed.variables } } })
    },
  }
}

function Own({ terminal }: { terminal: Schemas['Terminal'] }) {
  const place = usePlace()
  return (
    <>
      <SandboxSettings title="Terminal" description={description} sandbox={terminal} place={place} />
      <Variables
        title="Terminal variables"
        description="Commands have them, and so does the bake."
        variables={terminal.variables}
        onChange={(variables) => place.save(() => ({ variables }))}
      />
      <Snapshots place={place} />
      <Console place={place} current={terminal.snapshot?.id} />
    </>
  )
}

export function Terminal() {
  const { path, can } = useEnvironment()
  const enable = useAction(() => api.PUT(route, { params: { path }, body: {} }))
  const show = (terminal: Schemas['Terminal']) => {
    if (!terminal.enabled) {
      const add = can('agent:write') && (
        <Button busy={enable.isPending} onClick={() => enable.mutate()}>
          Set up a terminal
        </Button>
      )
      return (
        <Card flush>
          <Empty icon={SquareTerminal} title="No terminal" action={add}>
            Sessions have no machine to run commands on. Give this environment its own, or link a kit that has a sandbox.
          </Empty>
        </Card>
      )
    }
    if (!terminal.locked && can('agent:write')) return <Own terminal={terminal} />
    const lock = terminal.locked && (
      <Notice tone="accent" icon={Lock} title={`Locked by the kit ${terminal.kit ?? ''}`}>
        These are the kit’s settings. This environment’s own are ignored for as long as it is linked.
      </Notice>
    )
    return <SandboxSettings title="Terminal" description={description} sandbox={terminal} notice={lock} />
  }
  return <Loaded query={useGet(route, { path })}>{show}</Loaded>
}
