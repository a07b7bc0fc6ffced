import { CalendarClock, MessageCircle, Plug, RefreshCw, Webhook, Zap, type LucideIcon } from 'lucide-react'
import { Link } from 'react-router'
import { api, envRoute, useEnvironment, useList, type Schemas } from '../api'
import { Badge, Card, confirm, Copyable, Empty, IconButton, Page, Row, Table, Time, Titled } from '../ui'

type Trigger = Schemas['Trigger']

const icons: Partial<Record<string, LucideIcon>> = { webhook: Webhook, schedule: CalendarClock, chat: MessageCircle, mcp: Plug }
const statuses = { active: ['success', 'Live'], draft: ['warning', 'Draft'], 'not-served': ['danger', 'Not served'] } as const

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

function Address({ trigger: { type, reason, url, cron, timezone, nextAt } }: { trigger: Trigger }) {
  const environment = useEnvironment()
  if (reason) return reason
  if (url) return <Copyable label="the webhook's URL" text={url} />
  if (type === 'mcp') return <Copyable label="the MCP endpoint" text={`${location.origin}${environment.url}/mcp`} />
  if (cron) {
    return (
      <Titled title={<code>{cron}</code>}>
        {timezone ?? 'UTC'}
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

export default function Triggers() {
  const { environment, path, can } = useEnvironment()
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
            can('agent:write') && {
              header: '',
              cell: (trigger) =>
                trigger.url && (
                  <IconButton
                    size="small"
                    icon={RefreshCw}
                    label={`Rotate the URL of ${trigger.id}`}
                    onClick={() => void rotate(trigger)}
                  />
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
    </Page>
  )
}
