import { envRoute, useEnvironment, useList } from '../api'
import { count, LinkButton, Notice } from '../ui'

/** Says which caps hold sessions now, and why. It goes by the newest page of waiting sessions. */
export function HeldSessions() {
  const { path, href } = useEnvironment()
  const { data = [], more } = useList(`${envRoute}/sessions`, { path, query: { status: 'awaiting_input' } }, { poll: 10_000 })
  const held = data.filter(({ waitReason }) => waitReason?.startsWith('The spend cap of '))
  return [...Map.groupBy(held, ({ workflow = '' }) => workflow)].map(([workflow, sessions]) => (
    <Notice
      key={workflow}
      tone="warning"
      title={`A cap holds ${more ? 'at least ' : ''}${count(sessions.length, 'session')} of ${workflow}`}
      action={<LinkButton to={`${href}/sessions?workflow=${workflow}&status=awaiting_input`}>Show them</LinkButton>}
    >
      {sessions[0]?.waitReason} They go on when the cap is raised, or when its period ends.
    </Notice>
  ))
}
