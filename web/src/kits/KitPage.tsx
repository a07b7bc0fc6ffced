import { SquareTerminal, Trash2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { Navigate, Route, Routes, useNavigate, useParams } from 'react-router'
import { ProjectField } from '../agents/ProjectField'
import { api, apiRoot, body, useAction, useGet, type Schemas } from '../api'
import { Console } from '../sandbox/Console'
import type { Place } from '../sandbox/place'
import { SandboxSettings } from '../sandbox/Settings'
import { Snapshots } from '../sandbox/Snapshots'
import { Variables } from '../sandbox/Variables'
import { Button, Card, Columns, confirm, count, Empty, FormCard, LinkTabs, Loaded, Page, TextField, unguarded } from '../ui'
import { Affected } from './Affected'
import { changeKit, linkNames, type Kit } from './kit'
import { Knowledge } from './Knowledge'
import { Links } from './Links'
import { MachineVariables } from './MachineVariables'
import { Tools } from './Tools'

const placeOf = (kit: Kit): Place => ({
  route: '/kits/{kit}',
  path: { kit: kit.slug, slug: '', name: '' },
  url: `${apiRoot}/kits/${kit.slug}`,
  affected: <Affected kit={kit} />,
  remove: () => changeKit(kit, { sandbox: null as unknown as undefined }),
  save: async (change) => {
    const now = await body(api.GET('/kits/{kit}', { params: { path: { kit: kit.slug } } }))
    return changeKit(kit, { sandbox: change(now.sandbox ?? {}) }, now.revision)
  },
})

function NoSandbox({ kit }: { kit: Kit }) {
  const add = useAction(() => changeKit(kit, { sandbox: {} }))
  const action = (
    <Button variant="primary" busy={add.isPending} onClick={() => add.mutate()}>
      Add a sandbox
    </Button>
  )
  return (
    <>
      <Affected kit={kit} />
      <Card flush>
        <Empty icon={SquareTerminal} title="This kit has no sandbox" action={action}>
          A sandbox gives linked agents a Linux machine to run commands on, in place of their own terminal.
        </Empty>
      </Card>
    </>
  )
}

function General({ kit }: { kit: Kit }) {
  const navigate = useNavigate()
  const [name, setName] = useState(kit.name)
  const [project, setProject] = useState(kit.project)
  const save = async () => {
    const changed = await body(changeKit(kit, { name, project }))
    setName(changed.name)
    await navigate(`/kits/${changed.slug}/settings`, { replace: true, ...unguarded })
  }
  const remove = () =>
    confirm({
      title: `Delete ${kit.name}?`,
      text: 'Its knowledge, variables and snapshots are deleted too. This cannot be undone.',
      action: 'Delete kit',
      danger: true,
      typed: kit.slug,
      run: async () => {
        await api.DELETE('/kits/{kit}', { params: { path: { kit: kit.slug } } })
        await navigate('/kits', unguarded)
      },
    })
  const linked = kit.links.length > 0
  const deletion = (
    <Button icon={Trash2} disabled={linked} onClick={() => void remove()}>
      Delete kit
    </Button>
  )
  return (
    <>
      <FormCard title="Kit" dirty={name !== kit.name || project !== kit.project} onSubmit={save}>
        <Columns>
          <TextField
            label="Name"
            hint="A new name gives the kit new URLs. Its links stay."
            required
            maxLength={100}
            value={name}
            onChange={setName}
          />
          <ProjectField value={project} onChange={setProject} />
        </Columns>
      </FormCard>
      <Card
        title="Delete the kit"
        description={linked ? 'A kit with links cannot be deleted. Unlink its environments first.' : 'No environment is linked to it.'}
        actions={deletion}
      />
    </>
  )
}

function sectionsOf(kit: Kit): Record<string, ReactNode> {
  const place = placeOf(kit)
  const withSandbox = (section: (sandbox: Schemas['Sandbox']) => ReactNode) =>
    kit.sandbox ? section(kit.sandbox) : <NoSandbox kit={kit} />
  return {
    Tools: <Tools kit={kit} />,
    Knowledge: <Knowledge kit={kit} />,
    Variables: (
      <>
        <Variables
          title="Variables"
          description="Write ${NAME} to use a variable in an MCP header. Sandbox commands receive the variables that no header uses. A link's variables override these."
          variables={kit.variables}
          affected={place.affected}
          onChange={(variables) => changeKit(kit, { variables })}
        />
        <MachineVariables kit={kit} />
      </>
    ),
    Sandbox: withSandbox((sandbox) => (
      <>
        <SandboxSettings
          title="Sandbox"
          description="The runtime, CLIs and init script take effect with the next bake."
          sandbox={sandbox}
          place={place}
        />
        <Variables
          title="Sandbox variables"
          description="The bake has only these, so a snapshot cannot hold the kit's. The kit's beat them."
          variables={sandbox.variables}
          affected={place.affected}
          onChange={(variables) => changeKit(kit, { sandbox: { variables } })}
        />
      </>
    )),
    Snapshots: withSandbox(() => <Snapshots place={place} />),
    Console: withSandbox(({ snapshot }) => <Console place={place} current={snapshot?.id} links={linkNames(kit)} />),
    Links: <Links kit={kit} />,
    Settings: <General kit={kit} />,
  }
}

function Sections({ kit }: { kit: Kit }) {
  const sections = Object.entries(sectionsOf(kit))
  const tabs = sections.map(([label]) => ({ label, to: `/kits/${kit.slug}/${label.toLowerCase()}` }))
  const reach =
    kit.links.length > 0
      ? `It serves ${count(kit.links.length, 'environment')}. A kit has no draft: what you save is live.`
      : 'No environment is linked to it yet.'
  return (
    <Page title={kit.name} description={reach} back={{ to: '/kits', label: 'Kits' }} tabs={<LinkTabs label="Sections" tabs={tabs} />}>
      <Routes>
        {sections.map(([label, section]) => (
          <Route key={label} path={label.toLowerCase()} element={section} />
        ))}
        <Route path="*" element={<Navigate to={`/kits/${kit.slug}/tools`} replace />} />
      </Routes>
    </Page>
  )
}

export function KitPage() {
  const { kit = '' } = useParams()
  return <Loaded query={useGet('/kits/{kit}', { path: { kit } })}>{(loaded) => <Sections key={loaded.id} kit={loaded} />}</Loaded>
}
