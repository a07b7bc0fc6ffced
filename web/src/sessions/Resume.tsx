import { Play } from 'lucide-react'
import { useAction, useEnvironment, type Schemas } from '../api'
import { Button, toast } from '../ui'
import { sessionAt, useFire } from './fire'

/** Goes on with a session that was cut off, or tries a postponed one at once. */
export function Resume({ session: { sessionId, postponed } }: { session: Schemas['SessionSummary'] }) {
  const { url, can } = useEnvironment()
  const fire = useFire()
  const resume = useAction(async () => {
    // A try that fails changes nothing on the page, so the button waits for it and says so.
    const answer = await fire(`${sessionAt(url, sessionId)}/resume${postponed ? '?wait=true' : ''}`)
    if (answer.postponed) toast('The service is still unavailable')
  })
  if (!can('session:run')) return null
  return (
    <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
      {postponed ? 'Resume now' : 'Resume'}
    </Button>
  )
}
