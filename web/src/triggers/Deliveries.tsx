import { Inbox } from 'lucide-react'
import { Link } from 'react-router'
import { envRoute, useEnvironment, useList, type Schemas } from '../api'
import { Badge, Dialog, Empty, Table, Time } from '../ui'

type Delivery = Schemas['HookDelivery']

const outcomes = {
  accepted: ['success', 'Accepted'],
  repeated: ['neutral', 'Redelivery'],
  dropped: ['neutral', 'Dropped'],
  handshake: ['neutral', 'Handshake'],
  refused: ['danger', 'Refused'],
} as const

function Outcome({ delivery: { outcome, status } }: { delivery: Delivery }) {
  const [tone, name] = outcomes[outcome]
  return (
    <Badge tone={tone} dot>
      {name}
      {outcome === 'refused' && ` with ${String(status)}`}
    </Badge>
  )
}

function Detail({ delivery: { reason, sessionId } }: { delivery: Delivery }) {
  const { href } = useEnvironment()
  if (!sessionId) return reason ?? <span className="muted">The sender tested the address.</span>
  return (
    <p>
      <Link to={`${href}/sessions/${encodeURIComponent(sessionId)}`}>{sessionId}</Link>
    </p>
  )
}

/** What became of a webhook's last requests. */
export function Deliveries({ trigger: { workflow, id }, onClose }: { trigger: Schemas['Trigger']; onClose: () => void }) {
  const { path } = useEnvironment()
  const rows = useList(`${envRoute}/triggers/{workflow}/{id}/deliveries`, { path: { ...path, workflow, id } }, { poll: 3000 })
  return (
    <Dialog title={`Deliveries to ${id}`} description="The last 20 requests of each outcome, newest first." size="large" onClose={onClose}>
      <Table
        label="Deliveries"
        rows={rows}
        rowKey={(delivery) => delivery.id}
        columns={[
          { header: 'Received', fit: true, minor: true, cell: ({ at }) => <Time at={at} /> },
          { header: 'Outcome', fit: true, cell: (delivery) => <Outcome delivery={delivery} /> },
          Boolean(rows.data?.some(({ event }) => event)) && { header: 'Event', minor: true, cell: ({ event }) => event },
          { header: 'Session or reason', cell: (delivery) => <Detail delivery={delivery} /> },
        ]}
        empty={
          <Empty icon={Inbox} title="No request has arrived yet">
            Give the webhook’s URL to the sender. Each request shows here within a few seconds.
          </Empty>
        }
      />
    </Dialog>
  )
}
