import { Link2, Plus } from 'lucide-react'
import { useState } from 'react'
import { api, environmentHref, envRoute, useAll, useGet, type Schemas } from '../api'
import { useGated } from '../gate/useGated'
import { Button, Card, confirm, Empty, FormDialog, Notice, SelectField, Table } from '../ui'
import type { Kit } from './kit'

export function useUnlink() {
  const gated = useGated()
  return (kit: string, path: { slug: string; name: string }) =>
    confirm({
      title: `Unlink ${kit} from ${path.slug}/${path.name}?`,
      text: "At their next turn its sessions lose all that the kit brings, in production too. The link's variables are deleted.",
      action: 'Unlink',
      danger: true,
      run: () => gated(path, api.DELETE(`${envRoute}/kit`, { params: { path } })),
    })
}

function NewLink({ kit, agents, onClose }: { kit: Kit; agents: Schemas['Agent'][]; onClose: () => void }) {
  const gated = useGated()
  const [slug, setSlug] = useState(agents[0]?.slug ?? '')
  const [chosen, setChosen] = useState('')
  const environments = useAll('/agents/{slug}/environments', { path: { slug } }).data ?? []
  const name = (environments.find((other) => other.name === chosen) ?? environments.find((other) => other.default))?.name ?? ''
  const present = useGet(`${envRoute}/kit`, { path: { slug, name } }, { enabled: name !== '' })
  return (
    <FormDialog
      title={`Link ${kit.name}`}
      description="The environment's sessions get the kit at their next turn, in production too. What they already have stays."
      submit="Link"
      disabled={!name}
      onSubmit={() => gated({ slug, name }, api.PUT(`${envRoute}/kit`, { params: { path: { slug, name } }, body: { kit: kit.slug } }))}
      onClose={onClose}
    >
      <SelectField label="Agent" value={slug} onChange={setSlug}>
        {agents.map((agent) => (
          <option key={agent.id} value={agent.slug}>
            {agent.name}
          </option>
        ))}
      </SelectField>
      <SelectField label="Environment" value={name} onChange={setChosen}>
        {environments.map((environment) => (
          <option key={environment.id} value={environment.name}>
            {environment.name}
          </option>
        ))}
      </SelectField>
      {present.isSuccess && present.data.kit !== kit.slug && (
        <Notice tone="warning">It is linked to {present.data.name}. This replaces that link, and deletes the link’s variables.</Notice>
      )}
    </FormDialog>
  )
}

export function Links({ kit }: { kit: Kit }) {
  const agents = useAll('/agents', {}).data ?? []
  const unlink = useUnlink()
  const [linking, setLinking] = useState(false)
  const add = agents.length > 0 && (
    <Button variant="primary" icon={Plus} onClick={() => setLinking(true)}>
      Link an environment
    </Button>
  )
  return (
    <Card title="Links" description="An environment can link to one kit. Forking and promoting do not copy the link." actions={add} flush>
      <Table
        label="Links"
        rows={kit.links}
        rowKey={({ agent, environment }) => `${agent}/${environment}`}
        rowHref={({ agent, environment }) => `${environmentHref(agent, environment)}/kit`}
        columns={[
          { header: 'Agent', cell: ({ agent }) => agents.find(({ slug }) => slug === agent)?.name ?? agent },
          { header: 'Environment', cell: ({ environment }) => environment },
          {
            header: '',
            cell: ({ agent, environment }) => (
              <Button size="small" onClick={() => void unlink(kit.name, { slug: agent, name: environment })}>
                Unlink
              </Button>
            ),
          },
        ]}
        empty={<Empty icon={Link2} title="No links" />}
      />
      {linking && <NewLink kit={kit} agents={agents} onClose={() => setLinking(false)} />}
    </Card>
  )
}
