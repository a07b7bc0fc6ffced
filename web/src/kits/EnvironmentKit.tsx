import { useQuery } from '@tanstack/react-query'
import { Link2, Package } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'react-router'
import { api, body, envRoute, hasStatus, useAccount, useAll, useEnvironment, type Schemas } from '../api'
import { useGated } from '../gate/useGated'
import { Terminal } from '../sandbox/Terminal'
import { Variables } from '../sandbox/Variables'
import { Button, Card, Empty, FormDialog, LinkButton, Loaded, Notice, Page, SelectField } from '../ui'
import { useUnlink } from './Links'

function ChooseKit({ onClose }: { onClose: () => void }) {
  const { path } = useEnvironment()
  const gated = useGated()
  const kits = useAll('/kits', {}).data
  const [chosen, setChosen] = useState<string>()
  const kit = chosen ?? kits?.[0]?.slug ?? ''
  return (
    <FormDialog
      title="Link a kit"
      description="Sessions get it at their next turn, in production too. If it has a sandbox, that takes the place of the terminal."
      submit="Link"
      disabled={!kit}
      onSubmit={() => gated(path, api.PUT(`${envRoute}/kit`, { params: { path }, body: { kit } }))}
      onClose={onClose}
    >
      <SelectField label="Kit" hint={kits?.length === 0 && <Link to="/kits">Create a kit first</Link>} value={kit} onChange={setChosen}>
        {kits?.map(({ slug, name }) => (
          <option key={slug} value={slug}>
            {name}
          </option>
        ))}
      </SelectField>
    </FormDialog>
  )
}

function KitLink({ link }: { link: Schemas['KitLink'] | null }) {
  const mayManage = useAccount().can('kits:manage')
  const { path } = useEnvironment()
  const unlink = useUnlink()
  const [choosing, setChoosing] = useState(false)
  if (!link) {
    const choose = mayManage && (
      <Button icon={Link2} onClick={() => setChoosing(true)}>
        Link a kit
      </Button>
    )
    return (
      <Card flush>
        <Empty icon={Package} title="No kit is linked" action={choose}>
          A kit adds shared tools, knowledge, variables and a sandbox to what the agent has.
        </Empty>
        {choosing && <ChooseKit onClose={() => setChoosing(false)} />}
      </Card>
    )
  }
  const actions = mayManage && (
    <>
      <Button onClick={() => void unlink(link.name, path)}>Unlink</Button>
      <LinkButton icon={Package} to={`/kits/${link.kit}`}>
        Open the kit
      </LinkButton>
    </>
  )
  return (
    <>
      <Card
        title={`Linked to ${link.name}`}
        description="Its tools and knowledge are added. Where names clash, this environment's own stay."
        actions={actions}
      />
      {link.warnings?.map(({ message }) => (
        <Notice key={message} tone="warning">
          {message}
        </Notice>
      ))}
      <Variables
        title="Link variables"
        description="For values that differ in this environment. They override the kit's."
        variables={link.variables}
        onChange={
          mayManage ? (variables) => api.PUT(`${envRoute}/kit`, { params: { path }, body: { kit: link.kit, variables } }) : undefined
        }
      />
    </>
  )
}

export default function EnvironmentKit() {
  const { path } = useEnvironment()
  const link = useQuery({
    queryKey: [`${envRoute}/kit`, path, 'or none'],
    queryFn: () =>
      body(api.GET(`${envRoute}/kit`, { params: { path } })).catch((error: unknown) => {
        if (hasStatus(error, 404)) return null
        throw error
      }),
  })
  return (
    <Page
      title="Kit & terminal"
      description="The kit and the terminal are not part of the draft. A change reaches each session at its next turn."
    >
      <Loaded query={link}>{(loaded) => <KitLink link={loaded} />}</Loaded>
      <Terminal />
    </Page>
  )
}
