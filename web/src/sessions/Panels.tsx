import { Braces, FolderOpen, Lock } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { Link } from 'react-router'
import { envRoute, useEnvironment, useGet, useList, type Schemas } from '../api'
import { LimitList } from '../environment/LimitList'
import { FileTable } from '../files/FileTable'
import { CopyButton, Empty, formatNumber, formatUsd, Loading, shortCommit, Time } from '../ui'
import { sessionsWith } from './filter'
import { sessionAt } from './fire'
import styles from './Session.module.css'
import type { LiveSession } from './useSession'
import { ShortValue } from './Value'

type Session = Schemas['SessionDetail']

const WorkflowGraph = lazy(async () => ({ default: (await import('../editor/graph/WorkflowGraph')).WorkflowGraph }))

export function Path({ session: { workflow = '', commit, workflowState, auditTrail } }: { session: Session }) {
  const path = auditTrail.filter(({ kind }) => kind !== 'sub-workflow' && kind !== 'call').map(({ to }) => to)
  return (
    <Suspense fallback={<Loading />}>
      <WorkflowGraph workflow={workflow} commit={commit} active={workflowState} path={path} />
    </Suspense>
  )
}

export function Details({ session, subWorkflows }: { session: Session; subWorkflows: LiveSession['children'] }) {
  const { href } = useEnvironment()
  const { sessionId, commit, usage, parentSessionId, startedBy, tenantId } = session
  const above = parentSessionId ?? startedBy?.sessionId
  return (
    <div className={styles.padded}>
      <h2>Session</h2>
      <dl className={styles.facts}>
        <dt>Id</dt>
        <dd>
          <code className="truncate">{sessionId}</code>
          <CopyButton text={sessionId} label="Copy the id" />
        </dd>
        <dt>Executes</dt>
        <dd>
          {commit ? (
            <Link to={`${href}/environment/versioning`}>Version {shortCommit(commit)}</Link>
          ) : (
            'The draft, read afresh on each turn'
          )}
        </dd>
        {tenantId && (
          <>
            <dt>Tenant</dt>
            <dd>
              <Link className="truncate" to={sessionsWith(href, { tenant: tenantId })}>
                {tenantId}
              </Link>
            </dd>
          </>
        )}
        <dt>Started</dt>
        <dd>
          <Time at={session.createdAt} />
        </dd>
        <dt>Last change</dt>
        <dd>
          <Time at={session.updatedAt} />
        </dd>
        <dt>Messages</dt>
        <dd>{formatNumber(session.messages.length)}</dd>
        {above && (
          <>
            <dt>{parentSessionId ? 'Called by' : 'Started by'}</dt>
            <dd>
              <Link className="truncate" to={sessionAt(href, above)}>
                {above}
              </Link>
            </dd>
          </>
        )}
      </dl>
      <h2>Usage</h2>
      {usage ? (
        <dl className={styles.facts}>
          <dt>Cost</dt>
          <dd>{usage.costUsd === undefined ? 'Not measured: the model has no rate' : formatUsd(usage.costUsd)}</dd>
          <dt>Input tokens</dt>
          <dd>{formatNumber(usage.inputTokens)}</dd>
          <dt>Read from cache</dt>
          <dd>{formatNumber(usage.cacheReadTokens)}</dd>
          <dt>Output tokens</dt>
          <dd>{formatNumber(usage.outputTokens)}</dd>
        </dl>
      ) : (
        <p className="muted small">No model has reported any.</p>
      )}
      <Limits session={session} />
      {subWorkflows.length > 0 && (
        <>
          <h2>Sub-workflows</h2>
          <ol className={styles.children}>
            {subWorkflows.map(({ id, workflow }) => (
              <li key={id}>
                <Link to={sessionAt(href, id)}>{workflow}</Link>
              </li>
            ))}
          </ol>
        </>
      )}
    </div>
  )
}

function Limits({ session: { sessionId, status } }: { session: Session }) {
  const { path } = useEnvironment()
  const report = useGet(`${envRoute}/totals`, { path, query: { session: sessionId } }, { poll: status === 'running' ? 1000 : 5000 })
  if (!report.data?.limits.length) return null
  return (
    <>
      <h2>Limits</h2>
      <LimitList limits={report.data.limits} />
    </>
  )
}

export function Variables({ session: { variables = {} } }: { session: Session }) {
  const all = Object.entries(variables)
  if (all.length === 0) return <Empty icon={Braces} title="No variables are set" />
  return (
    <dl className={styles.variables}>
      {all.map(([name, { value, locked }]) => (
        <div key={name}>
          <dt>
            <code className="truncate">{name}</code>
            {locked && <Lock role="img" aria-label="Locked" aria-hidden={false} />}
          </dt>
          <dd>
            <ShortValue label={name} value={value} />
          </dd>
        </div>
      ))}
    </dl>
  )
}

export function Files({ session: { sessionId: id, status } }: { session: Session }) {
  const { path, url } = useEnvironment()
  const files = useList(`${envRoute}/sessions/{id}/files`, { path: { ...path, id } }, { poll: status === 'running' ? 1000 : 5000 })
  return (
    <FileTable files={files} url={`${sessionAt(url, id)}/files`} empty={<Empty icon={FolderOpen} title="This session has no files" />} />
  )
}
