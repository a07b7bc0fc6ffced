import type { Schemas } from '../api'
import { candidateHref, titleOf } from '../gate/candidates'
import { Card, Table, Time, Titled } from '../ui'
import { useWaitingReleases } from './InboxLink'

const hrefOf = ({ agent, environment, id }: Schemas['WaitingRelease']) => candidateHref(agent, environment, id)

export function Releases() {
  const releases = useWaitingReleases()
  if (!releases.data?.length) return null
  return (
    <Card title="Releases to approve" description="Each lets an agent do more than it may now." flush>
      <Table
        label="Releases"
        rows={releases}
        rowKey={({ id }) => id}
        rowHref={hrefOf}
        columns={[
          {
            header: 'Release',
            cell: (release) => (
              <Titled title={titleOf(release)}>
                {release.agentName} · {release.environment}
              </Titled>
            ),
          },
          { header: 'By', minor: true, cell: ({ authors }) => authors.join(', ') },
          { header: 'Asked', fit: true, cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
        ]}
        empty={null}
      />
    </Card>
  )
}
