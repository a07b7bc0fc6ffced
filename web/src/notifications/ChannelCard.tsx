import { api, body, envRoute, useAction, useEnvironment, useGet } from '../api'
import { Badge, Button, Card, confirm, Notice, Stack, Table, Time, Titled } from '../ui'
import { eventLabels, type Channel } from './events'

const route = `${envRoute}/channels/{channel}` as const

function destination({ kind, url, to, approvers }: Channel) {
  if (kind === 'email') return `E-mail to ${[...(approvers ? ['each decision’s approvers'] : []), ...(to ?? [])].join(', ')}`
  return kind === 'slack' ? 'Slack' : `Signed webhook to ${url ?? ''}`
}

export function ChannelCard({ channel, onEdit }: { channel: Channel; onEdit: () => void }) {
  const params = { path: { ...useEnvironment().path, channel: channel.name } }
  const test = useAction(() => body(api.POST(`${route}/test`, { params })))
  const remove = () =>
    confirm({
      title: `Delete the channel ${channel.name}?`,
      text: 'What it has not delivered yet is dropped.',
      action: 'Delete channel',
      danger: true,
      run: () => api.DELETE(route, { params }),
    })
  const actions = (
    <>
      <Button busy={test.isPending} onClick={() => test.mutate()}>
        Send test
      </Button>
      <Button onClick={onEdit}>Edit</Button>
      <Button onClick={() => void remove()}>Delete</Button>
    </>
  )
  return (
    <Card title={channel.name} description={destination(channel)} actions={actions}>
      <Stack gap={3}>
        {test.data && (
          <Notice tone={test.data.delivered ? 'success' : 'danger'}>
            {test.data.delivered ? 'The test message was delivered.' : `The test message was not delivered. ${test.data.result}`}
          </Notice>
        )}
        {channel.gone && <Notice tone="danger">The receiver answered 410 Gone. Nothing is sent until you save the channel again.</Notice>}
        <Latest name={channel.name} />
      </Stack>
    </Card>
  )
}

const statuses = { pending: ['accent', 'Pending'], delivered: ['success', 'Delivered'], failed: ['danger', 'Failed'] } as const

function Latest({ name }: { name: string }) {
  const path = { ...useEnvironment().path, channel: name }
  const { data, error, refetch } = useGet(`${route}/notifications`, { path, query: { limit: 5 } }, { poll: 3000 })
  return (
    <Table
      label={`Latest notifications of ${name}`}
      rows={{ data: data?.items, error, refetch }}
      rowKey={({ id }) => id}
      columns={[
        {
          header: 'Event',
          cell: ({ event, sessionId, more, recipient }) => (
            <Titled title={eventLabels[event]}>
              {[sessionId, more && `and ${more} more`, recipient && `to ${recipient}`].filter(Boolean).join(' ')}
            </Titled>
          ),
        },
        {
          header: 'Last result',
          minor: true,
          cell: ({ result, attempts, triedAt, nextAt }) => (
            <Titled title={result ?? 'None yet'}>
              {triedAt && (
                <>
                  Attempt {attempts}, <Time at={triedAt} />.{' '}
                </>
              )}
              {nextAt && (
                <>
                  Next <Time at={nextAt} />
                </>
              )}
            </Titled>
          ),
        },
        { header: 'Status', fit: true, cell: ({ status }) => <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge> },
      ]}
      empty={<p className="muted small">Nothing has been sent yet.</p>}
    />
  )
}
