import { Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { api, useAccount, useList, type Schemas } from '../api'
import { Avatar, Badge, Button, Card, confirm, IconButton, Row, Table, Time, Titled } from '../ui'
import { useGroups, useMayManage } from './access'
import { Invite } from './Invite'

export function Person({ member: { name, email } }: { member: Pick<Schemas['Member'], 'name' | 'email'> }) {
  return (
    <Row gap={3}>
      <Avatar name={name || email} size={28} />
      <Titled title={name || email}>{name && name !== email && email}</Titled>
    </Row>
  )
}

function GroupNames({ slugs }: { slugs: string[] }) {
  const groups = useGroups().data?.filter(({ slug }) => slugs.includes(slug))
  if (slugs.length === 0) return <span className="muted">None</span>
  return (
    <Row gap={1} wrap>
      {groups?.map(({ slug, name }) => (
        <Badge key={slug} tone="neutral">
          {name}
        </Badge>
      ))}
    </Row>
  )
}

function Invitations() {
  const mayManage = useMayManage()
  const invitations = useList('/invitations', {})
  const withdraw = ({ id, email }: Schemas['Invitation']) =>
    confirm({
      title: `Withdraw the invitation of ${email}?`,
      text: 'Its link stops working.',
      action: 'Withdraw',
      danger: true,
      run: () => api.DELETE('/invitations/{invitation}', { params: { path: { invitation: id } } }),
    })
  if (!invitations.data?.length && !invitations.error) return null
  return (
    <Card title="Open invitations" flush>
      <Table
        label="Open invitations"
        rows={invitations}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Address', cell: ({ email }) => email },
          { header: 'Groups', minor: true, cell: ({ groups }) => <GroupNames slugs={groups} /> },
          { header: 'Expires', fit: true, cell: ({ expiresAt }) => <Time at={expiresAt} /> },
          {
            header: '',
            cell: (row) =>
              mayManage(...row.groups) && (
                <IconButton
                  size="small"
                  icon={Trash2}
                  label={`Withdraw the invitation of ${row.email}`}
                  onClick={() => void withdraw(row)}
                />
              ),
          },
        ]}
      />
    </Card>
  )
}

export function Members() {
  const { account } = useAccount()
  const mayManage = useMayManage()
  const [inviting, setInviting] = useState(false)
  const remove = ({ id, email }: Schemas['Member']) =>
    confirm({
      title: `Remove ${email}?`,
      text: 'They lose their access to this organization at once, and their API keys for it end.',
      action: 'Remove member',
      danger: true,
      run: () => api.DELETE('/members/{member}', { params: { path: { member: id } } }),
    })
  const invite = mayManage() && (
    <Button variant="primary" icon={Plus} onClick={() => setInviting(true)}>
      Invite
    </Button>
  )
  return (
    <>
      <Card title="Members" description="What a member may do comes from their groups." actions={invite} flush>
        <Table
          label="Members"
          rows={useList('/members', {})}
          rowKey={({ id }) => id}
          columns={[
            { header: 'Member', cell: (member) => <Person member={member} /> },
            { header: 'Groups', minor: true, cell: ({ groups }) => <GroupNames slugs={groups} /> },
            { header: 'Joined', fit: true, minor: true, cell: ({ joinedAt }) => <Time at={joinedAt} /> },
            mayManage() && {
              header: '',
              cell: (row) =>
                row.id !== account.id &&
                mayManage(...row.groups) && (
                  <IconButton size="small" icon={Trash2} label={`Remove ${row.email}`} onClick={() => void remove(row)} />
                ),
            },
          ]}
        />
      </Card>
      {mayManage() && <Invitations />}
      {inviting && <Invite onClose={() => setInviting(false)} />}
    </>
  )
}
