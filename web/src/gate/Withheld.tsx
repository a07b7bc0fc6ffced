import { ShieldAlert, UserCheck } from 'lucide-react'
import { useNavigate } from 'react-router'
import { api, body, envRoute, useAction, useEnvironment, useGet, type Schemas } from '../api'
import { Button, Notice } from '../ui'
import { candidateHref } from './candidates'

function Hold({ hold: { content, gate, candidate, propose } }: { hold: Schemas['Withholding'] }) {
  const { path, can } = useEnvironment()
  const navigate = useNavigate()
  const open = useAction(async () => {
    const params = { path: { slug: path.slug, name: gate } }
    const id = can('agent:write') ? (await body(api.POST(`${envRoute}/checks`, { params, body: propose }))).id : candidate
    await navigate(candidateHref(path.slug, gate, id ?? ''))
  })
  const subject = content === 'draft' ? 'The draft' : 'The current version'
  return (
    <Notice
      tone="warning"
      icon={ShieldAlert}
      title={propose.from ? `${subject} cannot use the credentials of ${gate}` : 'The draft reaches nothing outside'}
      action={
        (candidate ?? can('agent:write')) && (
          <Button icon={UserCheck} busy={open.isPending} onClick={() => open.mutate(undefined)}>
            {candidate ? 'See the candidate' : 'Request approval'}
          </Button>
        )
      }
    >
      It may do more than the current version of {gate}, whose gate is enforced. Its sessions go without those tools until a second member
      has approved it.
    </Notice>
  )
}

/** Why the environment's sessions go without some tools, and the way to the approval. */
export function Withheld() {
  const { path } = useEnvironment()
  const holds = useGet(`${envRoute}/gate/withheld`, { path }, { poll: 30_000 })
  return holds.data?.items.map((hold) => <Hold key={hold.content + hold.gate} hold={hold} />)
}
