import cronstrue from 'cronstrue'
import { CalendarClock, MessageCircle, Plug, Webhook, Zap, type LucideIcon } from 'lucide-react'
import { Link } from 'react-router'
import { environmentUrl, envRoute, publicRoot, useEnvironment, useList, type Schemas } from '../api'
import { sessionAt } from '../sessions/fire'
import { Badge, Card, Copyable, Empty, Page, Row, Table, Time, Titled } from '../ui'
import { Controls } from './Controls'

type Trigger = Schemas['Trigger']

const icons: Partial<Record<string, LucideIcon>> = { webhook: Webhook, schedule: CalendarClock, chat: MessageCircle, mcp: Plug }
const statuses = {
  active: ['success', 'Live'],
  paused: ['neutral', 'Paused'],
  draft: ['warning', 'Draft'],
  'not-served': ['danger', 'Not served'],
} as const

function Name({ trigger: { id, type, workflow, heardIn } }: { trigger: Trigger }) {
  const { href } = useEnvironment()
  const Icon = icons[type] ?? Zap
  return (
    <Row gap={3}>
      <Icon className="muted" />
      <Titled title={id}>
        {workflow} · {type}
        {heardIn && (
          <>
            {' '}
            ·{' '}
            <Link to={sessionAt(href, heardIn)}>
              <u>Last heard</u>
            </Link>
          </>
        )}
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

function inWords(cron: string) {
  try {
    return cronstrue.toString(cron, { use24HourTimeFormat: true, verbose: true })
  } catch {
    return cron // the server reads a few forms that the library does not
  }
}

function Address({ trigger: { type, status, reason, url, cron, timezone, nextAt } }: { trigger: Trigger }) {
  const environment = useEnvironment()
  const { slug, name } = environment.path
  if (reason) return reason
  if (url) return <Copyable label="the webhook's URL" text={url} />
  if (type === 'mcp') return <Copyable label="the MCP endpoint" text={`${location.origin}${environmentUrl(slug, name, publicRoot)}/mcp`} />
  if (cron) {
    return (
      <Titled title={inWords(cron)}>
        <code>{cron}</code> in {timezone ?? 'UTC'}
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

export default function Triggers() {
  const { environment, path } = useEnvironment()
  return (
    <Page title="Triggers" description="These are the triggers of the published version. URLs stay the same from one version to the next.">
      <Card flush>
        <Table
          label="Trigger deployments"
          rows={useList(
            `${envRoute}/triggers`,
            { path },
            { poll: (all) => (all?.some(({ listeningUntil }) => listeningUntil) ? 1000 : 30_000) },
          )}
          rowKey={({ workflow, id }) => `${workflow}/${id}`}
          columns={[
            { header: 'Trigger', fit: true, cell: (trigger) => <Name trigger={trigger} /> },
            { header: 'Status', fit: true, minor: true, cell: (trigger) => <Status trigger={trigger} /> },
            { header: 'Fired by', minor: true, cell: (trigger) => <Address trigger={trigger} /> },
            { header: '', cell: (trigger) => <Controls trigger={trigger} /> },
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
