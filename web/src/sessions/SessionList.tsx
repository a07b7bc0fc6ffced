import { clsx } from 'clsx'
import { ListTree, Play, SearchX } from 'lucide-react'
import { useState } from 'react'
import { useSearchParams } from 'react-router'
import { envRoute, useAll, useEnvironment, useList } from '../api'
import { Button, Card, Empty, Page, Row, Select, startedColumn, Table, Titled } from '../ui'
import { sessionAt } from './fire'
import { NewSession } from './NewSession'
import styles from './Session.module.css'
import { ChildCounts, costOf } from './Started'
import { Flag, Mode, Status, statuses, titleOf } from './Status'

export function SessionList() {
  const { path, href, can } = useEnvironment()
  const [search, setSearch] = useSearchParams()
  const [starting, setStarting] = useState(false)
  const [workflow, mode, status, flagged] = ['workflow', 'mode', 'status', 'flagged'].map((name) => search.get(name) ?? undefined)
  const workflows = useAll(`${envRoute}/workflows`, { path }).data?.map(({ slug }) => slug) ?? []
  const sessions = useList(
    `${envRoute}/sessions`,
    { path, query: { workflow, mode, status, flagged: flagged ? true : undefined } },
    { poll: (all) => (all?.some((session) => session.status === 'running' && !session.postponed) ? 1000 : 4000) },
  )
  // A workflow that the draft has lost may still have sessions.
  const known = new Set(
    [...workflows, workflow, ...(sessions.data ?? []).map((session) => session.workflow)].filter((slug) => slug !== undefined),
  )
  const filter = (name: string, label: string, all: string, options: string[][]) => (
    <Select
      aria-label={label}
      value={search.get(name) ?? ''}
      onChange={(value) =>
        setSearch([...[...search].filter(([other]) => other !== name), ...(value ? [[name, value] as [string, string]] : [])], {
          replace: true,
        })
      }
    >
      {[['', all], ...options].map(([value, text = value]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </Select>
  )
  const start = can('session:run') && workflows.length > 0 && (
    <Button variant="primary" icon={Play} onClick={() => setStarting(true)}>
      New session
    </Button>
  )
  return (
    <Page
      title="Sessions"
      description="Production sessions keep the version that they opened on. Testing sessions run the draft."
      actions={start}
    >
      <Row wrap>
        {filter(
          'workflow',
          'Workflow',
          'All workflows',
          [...known].sort().map((slug) => [slug]),
        )}
        {filter('mode', 'Mode', 'All modes', [
          ['production', 'Production'],
          ['testing', 'Testing'],
        ])}
        {filter(
          'status',
          'Status',
          'Any status',
          Object.entries(statuses).map(([value, [, name]]) => [value, name]),
        )}
        {filter('flagged', 'Flag', 'Flagged or not', [['true', 'With an unknown effect']])}
      </Row>
      <Card flush>
        <Table
          label="Sessions"
          rows={sessions}
          rowKey={({ sessionId }) => sessionId}
          rowHref={({ sessionId }) => sessionAt(href, sessionId)}
          columns={[
            {
              header: 'Session',
              cell: (s) => (
                <Titled title={titleOf(s) ?? s.workflow}>
                  <span className={clsx('truncate', styles.id)}>
                    {titleOf(s) && `${s.workflow ?? ''} · `}
                    {s.sessionId}
                  </span>
                </Titled>
              ),
            },
            {
              header: 'Status',
              fit: true,
              cell: (session) => (
                <Row>
                  <Status session={session} />
                  <Flag session={session} />
                  <ChildCounts session={session} />
                </Row>
              ),
            },
            { header: 'State', fit: true, minor: true, cell: ({ workflowState }) => <code>{workflowState}</code> },
            { header: 'Executes', fit: true, minor: true, cell: (session) => <Mode session={session} /> },
            {
              header: 'Cost',
              fit: true,
              minor: true,
              align: 'end',
              cell: (session) => costOf(session) ?? <span className="muted">–</span>,
            },
            startedColumn,
          ]}
          empty={
            (workflow ?? mode ?? status ?? flagged) ? (
              <Empty icon={SearchX} title="No session matches" action={<Button onClick={() => setSearch({})}>Clear the filters</Button>} />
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
