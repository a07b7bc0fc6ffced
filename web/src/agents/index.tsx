import { Bot, Plus } from 'lucide-react'
import { useState } from 'react'
import { useAccount, useAll } from '../api'
import { Button, Card, Empty, Page, Table } from '../ui'
import { NewAgent } from './NewAgent'

export default function Agents() {
  const { can } = useAccount()
  const [creating, setCreating] = useState(false)
  const create = can('agents:create') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New agent
    </Button>
  )
  return (
    <Page title="Agents" actions={create}>
      <Card flush>
        <Table
          label="Agents"
          rows={useAll('/agents', {})}
          rowKey={({ id }) => id}
          rowHref={({ slug }) => `/agents/${slug}`}
          columns={[{ header: 'Name', cell: ({ name }) => name }]}
          empty={<Empty icon={Bot} title="No agents yet" />}
        />
      </Card>
      {creating && <NewAgent onClose={() => setCreating(false)} />}
    </Page>
  )
}
