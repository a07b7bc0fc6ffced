import { ShieldCheck } from 'lucide-react'
import { envRoute, useEnvironment, useGet, useList } from '../api'
import { Badge, Card, Empty, Loaded, Page, shortCommit, Table, Time } from '../ui'
import { candidateHref, titleOf } from './candidates'
import { Settings } from './Settings'
import { Withheld } from './Withheld'

export default function GatePage() {
  const { path } = useEnvironment()
  const gate = useGet(`${envRoute}/gate`, { path })
  const candidates = useList(`${envRoute}/checks`, { path }, { poll: 30_000 })
  return (
    <Page title="Release gate" description="The gate sets the checks that a version must pass before it goes live here.">
      <Withheld />
      <Card title="Candidates" description="Releases that were held or proposed since the current version." flush>
        <Table
          label="Candidates"
          rows={candidates}
          rowKey={({ id }) => id}
          rowHref={({ id }) => candidateHref(path.slug, path.name, id)}
          columns={[
            {
              header: 'Release',
              cell: (candidate) => (
                <>
                  {titleOf(candidate)} {candidate.outdated && <Badge>Outdated</Badge>}
                </>
              ),
            },
            { header: 'Authors', cell: ({ authors }) => authors.join(', ') },
            { header: 'Proposed', fit: true, minor: true, cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
            { header: 'Candidate', fit: true, minor: true, cell: ({ id }) => <code className="muted">{shortCommit(id)}</code> },
          ]}
          empty={<Empty icon={ShieldCheck} title="Nothing waits" />}
        />
      </Card>
      <Loaded query={gate}>{(saved) => <Settings saved={saved} />}</Loaded>
    </Page>
  )
}
