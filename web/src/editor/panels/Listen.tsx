import { Radio } from 'lucide-react'
import { useEffect, useEffectEvent } from 'react'
import { api, envRoute, useAction, useAll, useEnvironment } from '../../api'
import { Button, Copyable, Notice, Time } from '../../ui'
import type { Trigger } from '../graph/layout'
import type { Workflow } from '../useWorkflow'
import styles from './panels.module.css'

interface Props {
  workflow: Workflow
  trigger: Trigger
  onHeard: (session: string) => void
}

/** Has the trigger's next real firing run on the draft. */
export function Listen({ workflow: { slug, save }, trigger, onHeard }: Props) {
  const { path } = useEnvironment()
  const params = { path: { ...path, workflow: slug, id: trigger.id } }
  const listen = useAction(async () => {
    await save.mutateAsync()
    await api.POST(`${envRoute}/triggers/{workflow}/{id}/listen`, { params })
  })
  const stop = useAction(() => api.DELETE(`${envRoute}/triggers/{workflow}/{id}/listen`, { params }))
  const isThis = (each: { workflow: string; id: string }) => each.workflow === slug && each.id === trigger.id
  const deployment = useAll(
    `${envRoute}/triggers`,
    { path },
    { poll: (all) => Boolean(all?.find(isThis)?.listeningUntil) && 1000 },
  ).data?.find(isThis)

  const heardIn = listen.isSuccess ? deployment?.heardIn : undefined
  const hear = useEffectEvent(onHeard)
  useEffect(() => {
    if (heardIn) hear(heardIn)
  }, [heardIn])

  const until = deployment?.listeningUntil
  return (
    <section className={styles.listen} aria-label="Listen window">
      <Notice
        tone={until ? 'accent' : 'neutral'}
        icon={Radio}
        title={until ? `Listening for ${trigger.id}` : 'Or wait for a real firing'}
        action={
          <Button busy={listen.isPending || stop.isPending} onClick={() => (until ? stop : listen).mutate()}>
            {until ? 'Stop listening' : 'Listen'}
          </Button>
        }
      >
        The next one runs on the draft, in place of production.{' '}
        {until ? (
          <>
            The window closes <Time at={until} />.
          </>
        ) : (
          'The window lasts 10 minutes.'
        )}
      </Notice>
      {until && deployment.url && <Copyable text={deployment.url} label="the webhook’s URL" />}
    </section>
  )
}
