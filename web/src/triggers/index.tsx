import { CalendarClock, History, MessageCircle, Pause, Play, Plug, RefreshCw, Webhook, Zap, type LucideIcon } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'react-router'
import { api, environmentUrl, envRoute, publicRoot, useAction, useEnvironment, useList, type Schemas } from '../api'
import { Badge, Button, Card, confirm, Copyable, Empty, IconButton, Page, Row, Table, Time, Titled } from '../ui'
import { Deliveries } from './Deliveries'

type Trigger = Schemas['Trigger']

const icons: Partial<Record<string, LucideIcon>> = { webhook: Webhook, schedule: CalendarClock, chat: MessageCircle, mcp: Plug }
const statuses = {
  active: ['success', 'Live'],
  paused: ['neutral', 'Paused'],
  draft: ['warning', 'Draft'],
  'not-served': ['danger', 'Not served'],
} as const

function Name({ trigger: { id, type, workflow } }: { trigger: Trigger }) {
  const Icon = icons[type] ?? Zap
  return (
    <Row gap={3}>
      <Icon className="muted" />
      <Titled title={id}>
        {workflow} · {type}
      </Titled>
    </Row>
  )
}

function Status({ trigger: { status, listeningUntil } }: { trigger: Trigger }) {
  const [tone, name] = listeningUntil ? (['warning', 'Listening'] as const) : statuses[status]
  return (
    <Badge tone={tone} dot title={listeningUntil && 'Its next firing goes to a testing session on the draft'}>
      {name}
    </Badge>
  )
}

function Address({ trigger: { type, status, reason, url, cron, timezone, nextAt } }: { trigger: Trigger }) {
  const environment = useEnvironment()
  const { slug, name } = environment.path
  if (reason) return reason
  if (url) return <Copyable label="the webhook's URL" text={url} />
  if (type === 'mcp') return <Copyable label="the MCP endpoint" text={`${location.origin}${environmentUrl(slug, name, publicRoot)}/mcp`} />
  if (cron) {
    return (
      <Titled title={<code>{cron}</code>}>
        {timezone ?? 'UTC'}
        {status === 'paused' && ', not until it is turned on'}
        {nextAt && (
          <>
            , next <Time at={nextAt} />
          </>
        )}
      </Titled>
    )
  }
  if (type !== 'chat') return <span className="muted">Its URL is shown to those who may run sessions.</span>
  return <p>A message on the {environment.can('session:run') ? <Link to={`${environment.href}/chat`}>Chat page</Link> : 'Chat page'}</p>
}

function ScheduleSwitch({ trigger: { workflow, id, status } }: { trigger: Trigger }) {
  const { environment, path } = useEnvironment()
  const params = { path: { ...path, workflow, id } }
  const pause = useAction(() => api.POST(`${envRoute}/triggers/{workflow}/{id}/pause`, { params }), { done: `${id} is paused` })
  const inherited = environment.parent ? `, and those that it inherits from ${environment.parent}` : ''
  const turnOn = () =>
    confirm({
      title: `Turn ${id} on?`,
      text: `From its next time on, it starts production sessions with the credentials of ${environment.name}${inherited}. The times that it missed do not fire.`,
      action: 'Turn on',
      done: `${id} is on`,
      run: () => api.POST(`${envRoute}/triggers/{workflow}/{id}/resume`, { params }),
    })
  return status === 'paused' ? (
    <Button size="small" icon={Play} aria-label={`Turn on ${id}`} onClick={() => void turnOn()}>
      Turn on
    </Button>
  ) : (
    <Button size="small" icon={Pause} aria-label={`Pause ${id}`} busy={pause.isPending} onClick={() => pause.mutate()}>
      Pause
    </Button>
  )
}

export default function Triggers() {
  const { environment, path, can } = useEnvironment()
  const [inspected, setInspected] = useState<Trigger>()
  const rotate = ({ workflow, id }: Trigger) =>
    confirm({
      title: `Give ${id} a new URL?`,
      text: 'The old URL stops working at once, so whatever calls it needs the new one.',
      action: 'Rotate URL',
      danger: true,
      done: 'The webhook has a new URL',
      run: () => api.POST(`${envRoute}/triggers/{workflow}/{id}/rotate`, { params: { path: { ...path, workflow, id } } }),
    })
  return (
    <Page title="Triggers" description="What the current version has deployed. URLs stay the same from one version to the next.">
      <Card flush>
        <Table
          label="Trigger deployments"
          rows={useList(`${envRoute}/triggers`, { path }, { poll: 30_000 })}
          rowKey={({ workflow, id }) => `${workflow}/${id}`}
          columns={[
            { header: 'Trigger', fit: true, cell: (trigger) => <Name trigger={trigger} /> },
            { header: 'Status', fit: true, minor: true, cell: (trigger) => <Status trigger={trigger} /> },
            { header: 'Fired by', cell: (trigger) => <Address trigger={trigger} /> },
            {
              header: '',
              cell: (trigger) => (
                <>
                  {trigger.type === 'webhook' && (
                    <IconButton size="small" icon={History} label={`Deliveries to ${trigger.id}`} onClick={() => setInspected(trigger)} />
                  )}
                  {can('agent:write') && trigger.url && (
                    <IconButton
                      size="small"
                      icon={RefreshCw}
                      label={`Rotate the URL of ${trigger.id}`}
                      onClick={() => void rotate(trigger)}
                    />
                  )}
                  {can('agent:write') && trigger.type === 'schedule' && ['active', 'paused'].includes(trigger.status) && (
                    <ScheduleSwitch trigger={trigger} />
                  )}
                </>
              ),
            },
          ]}
          empty={
            <Empty icon={Zap} title="No triggers are deployed">
              {environment.commit
                ? 'Give a state a webhook, schedule, chat or MCP trigger, and publish.'
                : `${environment.name} has never been published, so it serves no production traffic.`}
            </Empty>
          }
        />
      </Card>
      {inspected && <Deliveries trigger={inspected} onClose={() => setInspected(undefined)} />}
    </Page>
  )
}
