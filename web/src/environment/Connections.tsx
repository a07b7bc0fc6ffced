import { Cable, CopyPlus, Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, unchanged, useAll, useEnvironment, type Schemas } from '../api'
import { PendingBadge } from '../shell/PendingBadge'
import { Badge, Button, Card, confirm, Empty, IconButton, Row, Stack, Table, Titled } from '../ui'
import { ConnectionDialog } from './ConnectionDialog'
import { addressOf, isBoundTo, kinds, originOf, tokenOriginOf } from './connectionKinds'
import { CredentialDialog, Credentials } from './Credentials'
import { Section } from './Section'
import { SignInState } from './SignInState'
import { TestConnection } from './TestConnection'

type Connection = Schemas['Connection']

function Name({ connection: { slug, kind, inheritedFrom } }: { connection: Connection }) {
  const { icon: Icon, label } = kinds[kind]
  const title = (
    <>
      {slug} {inheritedFrom ? <Badge>Inherited from {inheritedFrom}</Badge> : <PendingBadge at={`.archmax/connections/${slug}.yml`} />}
    </>
  )
  return (
    <Row gap={3}>
      <Icon className="muted" />
      <Titled title={title}>{label}</Titled>
    </Row>
  )
}

function CredentialState({ connection }: { connection: Connection }) {
  const { path, can } = useEnvironment()
  const [adding, setAdding] = useState(false)
  const credentials = useAll(`${envRoute}/credentials`, { path }).data
  const [name, origin, tokenOrigin] = [connection.credential, originOf(connection), tokenOriginOf(connection)]
  const held = credentials?.find((credential) => credential.name === name)
  if (!name) return connection.signIn ? null : <span className="muted">None</span>
  return (
    <Row wrap>
      <code>{name}</code>
      {credentials && !held && <Badge tone="danger">Missing</Badge>}
      {held && origin && !isBoundTo(held, origin, tokenOrigin) && <Badge tone="danger">Not for this origin</Badge>}
      {credentials && !held && can('agent:write') && (
        <Button size="small" aria-label={`Add ${name}`} onClick={() => setAdding(true)}>
          Add
        </Button>
      )}
      {adding && <CredentialDialog start={{ name, origin, tokenOrigin }} onClose={() => setAdding(false)} />}
    </Row>
  )
}

function Access({ connection }: { connection: Connection }) {
  const { path, can } = useEnvironment()
  const [route, params] = [`${envRoute}/connections/{connection}/sign-in`, { path: { ...path, connection: connection.slug } }] as const
  const actions = { begin: () => body(api.POST(route, { params })), end: () => api.DELETE(route, { params }) }
  return (
    <Stack gap={2}>
      <CredentialState connection={connection} />
      {connection.signIn && (
        <SignInState name={connection.slug} signIn={connection.signIn} actions={can('agent:write') ? actions : undefined} />
      )}
    </Stack>
  )
}

export function Connections() {
  const { path, can } = useEnvironment()
  const [edited, setEdited] = useState<Connection | 'new'>()
  const remove = ({ slug, hash }: Connection) =>
    confirm({
      title: `Delete ${slug}?`,
      text: 'It is removed from the draft now, and from production when you publish. Its credential is kept.',
      action: 'Delete connection',
      danger: true,
      run: () =>
        api.DELETE(`${envRoute}/connections/{connection}`, { params: { path: { ...path, connection: slug }, header: unchanged(hash) } }),
    })
  const actions = (connection: Connection) =>
    connection.inheritedFrom ? (
      <IconButton size="small" icon={CopyPlus} label={`Override ${connection.slug} here`} onClick={() => setEdited(connection)} />
    ) : (
      <>
        <IconButton size="small" icon={Pencil} label={`Edit ${connection.slug}`} onClick={() => setEdited(connection)} />
        <IconButton size="small" icon={Trash2} label={`Delete ${connection.slug}`} onClick={() => void remove(connection)} />
      </>
    )
  const add = can('agent:write') && (
    <Button variant="primary" icon={Plus} onClick={() => setEdited('new')}>
      New connection
    </Button>
  )
  return (
    <Section actions={add}>
      <Card title="Connections" description="Connections are part of the draft. Their secrets are stored separately, as credentials." flush>
        <Table
          label="Connections"
          rows={useAll(`${envRoute}/connections`, { path })}
          rowKey={({ slug }) => slug}
          columns={[
            { header: 'Connection', cell: (connection) => <Name connection={connection} /> },
            {
              header: 'Reaches',
              minor: true,
              cell: (connection) => <span className="muted">{addressOf(connection) ?? connection.issuer ?? connection.scheme}</span>,
            },
            { header: 'Credential', cell: (connection) => <Access connection={connection} /> },
            can('agent:write') && {
              header: '',
              cell: (connection) => (
                <Row gap={1}>
                  {['llm', 'mcp', 'openapi'].includes(connection.kind) && <TestConnection slug={connection.slug} />}
                  {actions(connection)}
                </Row>
              ),
            },
          ]}
          empty={
            <Empty icon={Cable} title="No connections yet">
              The agent needs a model provider before it can run. Tools and buckets are connected here too.
            </Empty>
          }
        />
      </Card>
      <Credentials />
      {edited && <ConnectionDialog edited={edited === 'new' ? undefined : edited} onClose={() => setEdited(undefined)} />}
    </Section>
  )
}
