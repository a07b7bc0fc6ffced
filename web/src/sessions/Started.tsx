import { envRoute, useEnvironment, useList, type Schemas } from '../api'
import { Badge, formatUsd, orDash, Row, Table, Titled } from '../ui'
import { sessionAt } from './fire'
import { Flag, isOpen, Status, titleOf } from './Status'

type Session = Schemas['SessionSummary']

/** How many of a session's children have failed or are still open. */
export function ChildCounts({ session: { children } }: { session: Session }) {
  if (!children) return null
  const title = 'Of its sub-workflows and the sessions that it has started'
  return (
    <>
      {children.failed > 0 && (
        <Badge tone="danger" title={title}>
          {children.failed} of {children.total} failed
        </Badge>
      )}
      {children.open > 0 && <Badge title={title}>{children.open} open</Badge>}
    </>
  )
}

/** The sessions that a session has started. */
export function Started({ sessionId }: { sessionId: string }) {
  const { path, href } = useEnvironment()
  const sessions = useList(
    `${envRoute}/sessions`,
    { path, query: { startedBy: sessionId } },
    { poll: (all) => (all?.some(isOpen) ? 2000 : 10_000) },
  )
  return (
    <Table
      label="Started sessions"
      rows={sessions}
      rowKey={(session) => session.sessionId}
      rowHref={(session) => sessionAt(href, session.sessionId)}
      columns={[
        {
          header: 'Session',
          cell: (session) => (
            <Titled title={titleOf(session) ?? session.sessionId}>
              {session.exit?.reason ?? session.rejected ?? session.workflowState}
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
        { header: 'Cost', fit: true, align: 'end', cell: ({ costUsd }) => orDash(costUsd, formatUsd) },
      ]}
      empty="The sessions that it started have been deleted."
    />
  )
}
