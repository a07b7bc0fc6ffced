import {
  ArrowLeft,
  Bell,
  Bot,
  ChartColumn,
  CircleAlert,
  FlaskConical,
  FolderOpen,
  GitBranch,
  Hourglass,
  ListTree,
  MessageCircle,
  Package,
  ReceiptText,
  Settings,
  ShieldCheck,
  Sparkles,
  Workflow,
  Zap,
} from 'lucide-react'
import { useMemo } from 'react'
import { Navigate, Outlet, useMatch, useParams } from 'react-router'
import { environmentHref, OpenedContext, useAll, useEnvironment, useGet, type Schemas } from '../api'
import { Empty, Failure, LinkButton, Loading } from '../ui'
import { AgentSwitcher, EnvironmentSelector } from './AgentMenus'
import { Frame, RailGroup, RailLink } from './Frame'
import { PublishButton } from './Publish'

const allAgents = (
  <RailLink to="/" end icon={ArrowLeft}>
    All agents
  </RailLink>
)

const pollEnvironments = (all?: Schemas['Environment'][]) => (all?.some(({ status }) => status === 'provisioning') ? 1000 : 30_000)

/** Opens the agent and the environment that the address names. */
export function AgentFrame() {
  const { agent: slug = '', environment: name } = useParams()
  const { data: agent, ...agentQuery } = useGet('/agents/{slug}', { path: { slug } })
  const { data: environments, ...listQuery } = useAll('/agents/{slug}/environments', { path: { slug } }, { poll: pollEnvironments })
  const environment = environments?.find((other) => (name === undefined ? other.default : other.name === name))
  const opened = useMemo(
    () => agent && environments && environment && { agent, environments, environment },
    [agent, environments, environment],
  )
  if (opened && name === undefined) return <Navigate to={environmentHref(slug, opened.environment.name)} replace />
  if (opened) {
    return (
      <OpenedContext value={opened}>
        <OpenedFrame />
      </OpenedContext>
    )
  }
  const error = agentQuery.error ?? listQuery.error
  return (
    <Frame rail={<RailGroup>{allAgents}</RailGroup>}>
      {error ? (
        <Failure error={error} retry={() => Promise.all([agentQuery.refetch(), listQuery.refetch()])} />
      ) : agent && environments && !listQuery.isFetching ? (
        <Empty
          icon={GitBranch}
          title="There is no such environment"
          action={<LinkButton to={`/agents/${slug}`}>Open the default one</LinkButton>}
        >
          It may have been renamed or deleted.
        </Empty>
      ) : (
        <Loading />
      )}
    </Frame>
  )
}

function OpenedFrame() {
  const { environment } = useEnvironment()
  const inSettings = useMatch('/agents/:agent/:environment/settings/*')
  const crumbs = (
    <>
      <AgentSwitcher />
      <EnvironmentSelector />
    </>
  )
  return (
    <Frame crumbs={crumbs} actions={environment.status === 'ready' && <PublishButton />} rail={<Rail />}>
      {environment.status === 'ready' || inSettings ? (
        <Outlet key={environment.id} />
      ) : environment.status === 'failed' ? (
        <Empty icon={CircleAlert} title="Failed">
          {environment.reason}
        </Empty>
      ) : (
        <Empty icon={Hourglass} title="Provisioning…">
          The page opens when {environment.name} is ready.
        </Empty>
      )}
    </Frame>
  )
}

function Rail() {
  const { agent, href, can } = useEnvironment()
  const hasWorkflows = agent.kind === 'agent'
  const link = (page: string, icon: typeof Bot, label: string) => (
    <RailLink to={`${href}/${page}`} icon={icon}>
      {label}
    </RailLink>
  )
  return (
    <>
      <RailGroup title="Build">
        {link('agent', Bot, 'Agent')}
        {hasWorkflows && link('workflows', Workflow, 'Workflows')}
        {link('skills', Sparkles, 'Skills')}
        {link('files', FolderOpen, 'Files')}
      </RailGroup>
      <RailGroup title="Run">
        {link('overview', ChartColumn, 'Overview')}
        {can('session:run') && link('chat', MessageCircle, 'Chat')}
        {link('sessions', ListTree, 'Sessions')}
        {hasWorkflows && link('decisions', ReceiptText, 'Decisions')}
        {hasWorkflows && link('evaluations', FlaskConical, 'Evaluations')}
        {link('triggers', Zap, 'Triggers')}
        {can('agent:write') && link('notifications', Bell, 'Notifications')}
      </RailGroup>
      <RailGroup title="Manage">
        {link('environment', GitBranch, 'Environment')}
        {link('gate', ShieldCheck, 'Release gate')}
        {link('kit', Package, 'Kit & terminal')}
        {link('settings', Settings, 'Agent Settings')}
      </RailGroup>
      <RailGroup>{allAgents}</RailGroup>
    </>
  )
}
