import { Boxes, Pencil, Plus, Trash2, Wrench } from 'lucide-react'
import { useState } from 'react'
import { api, body, useGet } from '../api'
import { SignInState } from '../environment/SignInState'
import { Badge, Button, Card, confirm, count, Empty, IconButton, Row, Spinner, Table, Titled } from '../ui'
import { Affected } from './Affected'
import { changeKit, type Kit } from './kit'
import { GroupDialog, ServerDialog } from './ToolDialogs'

const without = <T,>(all: Record<string, T>, name: string) => Object.fromEntries(Object.entries(all).filter(([other]) => other !== name))

export function Tools({ kit }: { kit: Kit }) {
  const { servers = {}, groups = {} } = kit.tools
  const offers = useGet('/kits/{kit}/tools', { path: { kit: kit.slug } })
  // A dialog holds on to the kit as it was, so that it saves over nobody's change.
  const [edited, setEdited] = useState<{ kind: 'server' | 'group'; name: string; kit: Kit }>()
  const grouped = Object.values(groups).flatMap((tools) => tools ?? [])

  const remove = (kind: 'server' | 'group', name: string) => {
    const kept = Object.entries(groups).map(
      ([group, tools]) => [group, tools?.filter((tool) => !tool.startsWith(`${name}__`)) ?? []] as const,
    )
    const tools =
      kind === 'group' ? { servers, groups: without(groups, name) } : { servers: without(servers, name), groups: Object.fromEntries(kept) }
    return confirm({
      title: `Delete the ${kind} ${name}?`,
      text:
        kind === 'group' ? 'If no other group lists a server’s tools, sessions then see all of them.' : 'Its tools also leave the groups.',
      detail: <Affected kit={kit} />,
      action: `Delete ${kind}`,
      danger: true,
      run: () => changeKit(kit, { tools }, kit.revision),
    })
  }
  const actions = (kind: 'server' | 'group', name: string) => (
    <Row gap={1}>
      <IconButton size="small" icon={Pencil} label={`Edit ${name}`} onClick={() => setEdited({ kind, name, kit })} />
      <IconButton size="small" icon={Trash2} label={`Delete ${name}`} onClick={() => void remove(kind, name)} />
    </Row>
  )
  const add = (kind: 'server' | 'group') => (
    <Button icon={Plus} onClick={() => setEdited({ kind, name: '', kit })}>
      New {kind}
    </Button>
  )
  const offerOf = (name: string) => {
    const offer = offers.data?.items.find(({ server }) => server === name)
    const error = offer?.error ?? offers.error?.message
    if (error) return <Titled title={<Badge tone="danger">Not reached</Badge>}>{error}</Titled>
    if (!offer) return <Spinner />
    const chosen = offer.tools.filter((tool) => grouped.includes(tool))
    return grouped.some((tool) => tool.startsWith(`${name}__`))
      ? `${chosen.length} of ${count(offer.tools.length, 'tool')}`
      : count(offer.tools.length, 'tool')
  }
  const signInOf = (server: string) => {
    const [route, params] = ['/kits/{kit}/servers/{server}/sign-in', { path: { kit: kit.slug, server } }] as const
    const signIn = kit.signIns?.[server]
    const actions = { begin: () => body(api.POST(route, { params })), end: () => api.DELETE(route, { params }) }
    return signIn && <SignInState name={server} signIn={signIn} actions={actions} />
  }
  const close = () => setEdited(undefined)
  return (
    <>
      <Card
        title="MCP servers"
        description="Linked agents get these tools beside their own. A workflow's state must still grant one."
        actions={add('server')}
        flush
      >
        <Table
          label="MCP servers"
          rows={Object.keys(servers)}
          rowKey={(name) => name}
          columns={[
            { header: 'Server', cell: (name) => <Titled title={name}>{servers[name]?.url}</Titled> },
            { header: 'Gives', cell: offerOf },
            kit.signIns !== undefined && { header: 'Sign-in', cell: signInOf },
            { header: '', cell: (name) => actions('server', name) },
          ]}
          empty={<Empty icon={Wrench} title="No MCP servers" />}
        />
      </Card>
      <Card
        title="Tool groups"
        description="If you list some of a server’s tools in a group, sessions see only those tools."
        actions={Object.keys(servers).length > 0 && add('group')}
        flush
      >
        <Table
          label="Tool groups"
          rows={Object.keys(groups)}
          rowKey={(name) => name}
          columns={[
            { header: 'Group', fit: true, cell: (name) => <Titled title={name} /> },
            {
              header: 'Tools',
              cell: (name) => (
                <Row gap={1} wrap>
                  {groups[name]?.map((tool) => (
                    <Badge key={tool}>{tool}</Badge>
                  ))}
                </Row>
              ),
            },
            { header: '', cell: (name) => actions('group', name) },
          ]}
          empty={
            <Empty icon={Boxes} title="No groups">
              Without a group, sessions see every tool of every server.
            </Empty>
          }
        />
      </Card>
      {edited?.kind === 'server' && <ServerDialog kit={edited.kit} edited={edited.name} onClose={close} />}
      {edited?.kind === 'group' && (
        <GroupDialog
          kit={edited.kit}
          edited={edited.name}
          offered={offers.data?.items.flatMap(({ tools }) => tools) ?? []}
          onClose={close}
        />
      )}
    </>
  )
}
