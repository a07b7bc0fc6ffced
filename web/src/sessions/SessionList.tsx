import { clsx } from 'clsx'
import { ListTree, Play, SearchX } from 'lucide-react'
import { useState } from 'react'
import { envRoute, useAll, useEnvironment, useList, type Schemas } from '../api'
import { Button, capitalize, Card, Empty, formatDuration, formatUsd, orDash, Page, Row, startedColumn, Table, Titled } from '../ui'
import { BulkActions, BulkProgress } from './BulkActions'
import { useFilter } from './filter'
import { Filters } from './Filters'
import { sessionAt } from './fire'
import { NewSession } from './NewSession'
import styles from './SessionList.module.css'
import { ChildCounts } from './Started'
import { Flag, Mode, Status } from './Status'

function About({ session: { about, workflow, sessionId, tenantId, outcome, exit, rejected } }: { session: Schemas['SessionSummary'] }) {
  const line = clsx('truncate', styles.line)
  const reason = [capitalize(exit?.reason ?? rejected ?? ''), exit?.code && `(${exit.code})`].filter(Boolean).join(' ')
  return (
    <Titled title={<span className={line}>{about ?? workflow}</span>}>
      <span className={line}>{[about && workflow, sessionId, tenantId && `tenant ${tenantId}`].filter(Boolean).join(' · ')}</span>
      {(outcome === 'failed' || outcome === 'rejected') && <span className={clsx(line, styles.reason)}>{reason}</span>}
    </Titled>
  )
}

export function SessionList() {
  const { path, href, can } = useEnvironment()
  const filter = useFilter()
  const [starting, setStarting] = useState(false)
  const [actionId, setActionId] = useState<string>()
  const { workflow } = filter.query
  const workflows = useAll(`${envRoute}/workflows`, { path }).data?.map(({ slug }) => slug) ?? []
  const sessions = useList(
    `${envRoute}/sessions`,
    { path, query: filter.query },
    { poll: (all) => (all?.some((session) => session.status === 'running' && !session.postponed) ? 1000 : 4000) },
  )
  // A workflow that the draft has lost may still have sessions.
  const known = new Set(
    [...workflows, workflow, ...(sessions.data ?? []).map((session) => session.workflow)].filter((slug) => slug !== undefined),
  )
  const actions = can('session:run') && (
    <>
      <BulkActions filter={filter} sessions={sessions} onStart={setActionId} />
      {workflows.length > 0 && (
        <Button variant="primary" icon={Play} onClick={() => setStarting(true)}>
          New session
        </Button>
      )}
    </>
  )
  return (
    <Page
      title="Sessions"
      width="wide"
      description="Production sessions keep the version that they opened on. Testing sessions run the draft."
      actions={actions}
    >
      <Filters filter={filter} workflows={[...known].sort()} />
      {can('session:run') && <BulkProgress started={actionId} />}
      <Card flush>
        <Table
          label="Sessions"
          rows={sessions}
          rowKey={({ sessionId }) => sessionId}
          rowHref={({ sessionId }) => sessionAt(href, sessionId)}
          columns={[
            { header: 'Session', cell: (session) => <About session={session} /> },
            {
              header: 'Status',
              fit: true,
              cell: (session) => (
                <Row className={styles.badges}>
                  <Status session={session} />
                  <Flag session={session} />
                  <ChildCounts session={session} />
                </Row>
              ),
            },
            { header: 'State', fit: true, minor: true, cell: ({ workflowState }) => <code>{workflowState}</code> },
            { header: 'Executes', fit: true, minor: true, cell: (session) => <Mode session={session} /> },
            { header: 'Took', fit: true, minor: true, align: 'end', cell: ({ durationMs }) => orDash(durationMs, formatDuration) },
            { header: 'Cost', fit: true, minor: true, align: 'end', cell: ({ costUsd }) => orDash(costUsd, formatUsd) },
            startedColumn,
          ]}
          empty={
            filter.active.length > 0 ? (
              <Empty icon={SearchX} title="No session matches" action={<Button onClick={filter.clear}>Clear the filters</Button>} />
            ) : (
              <Empty icon={ListTree} title="No sessions yet">
                A session opens when a trigger fires, a chat begins, or someone tests the draft.
              </Empty>
            )
          }
        />
      </Card>
      {starting && <NewSession workflows={workflows} initial={workflow} onClose={() => setStarting(false)} />}
    </Page>
  )
}
