import { Bell, Plus } from 'lucide-react'
import { useState } from 'react'
import { envRoute, useAll, useEnvironment } from '../api'
import { NotFound } from '../shell/Crash'
import { Button, Card, Empty, Loaded, Page } from '../ui'
import { ChannelCard } from './ChannelCard'
import { ChannelDialog } from './ChannelDialog'
import type { Channel } from './events'

export default function Notifications() {
  return useEnvironment().can('agent:write') ? <Channels /> : <NotFound />
}

function Channels() {
  const { path } = useEnvironment()
  const query = useAll(`${envRoute}/channels`, { path })
  const [editing, setEditing] = useState<{ channel?: Channel }>()
  return (
    <Page
      title="Notifications"
      description="Channels tell people when something in this environment needs them."
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          Add channel
        </Button>
      }
    >
      <Loaded query={query}>
        {(channels) => (
          <>
            {channels.map((channel) => (
              <ChannelCard key={channel.name} channel={channel} onEdit={() => setEditing({ channel })} />
            ))}
            {channels.length === 0 && (
              <Card>
                <Empty icon={Bell} title="Nobody is notified yet">
                  Add a channel to hear of decisions and failures in Slack, by e-mail or through a webhook.
                </Empty>
              </Card>
            )}
            {editing && (
              <ChannelDialog channel={editing.channel} taken={channels.map(({ name }) => name)} onClose={() => setEditing(undefined)} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}
