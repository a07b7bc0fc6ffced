import { ReceiptText } from 'lucide-react'
import { useState } from 'react'
import { envRoute, useEnvironment, useList, type Schemas } from '../api'
import { sessionAt } from '../sessions/fire'
import { Badge, Button, Card, Dialog, Empty, LinkButton, Page, Table, Time, Titled } from '../ui'
import { aboutValues } from './about'
import { Receipt, ReceiptStatus } from './Receipt'

export default function Decisions() {
  const { path, href } = useEnvironment()
  const [opened, setOpened] = useState<Schemas['Attestation']>()
  return (
    <Page title="Decisions" description="What people have decided here. The Inbox has those that wait for you.">
      <Card
        title="Receipts"
        description="A receipt says who decided what, on which evidence. It is kept even if its session is deleted."
        flush
      >
        <Table
          label="Receipts"
          rows={useList(`${envRoute}/receipts`, { path })}
          rowKey={({ id }) => id}
          columns={[
            {
              header: 'Decision',
              cell: ({ title, state, to, decidedBy, erased, variables, frozen, sessionId }) => (
                <Titled
                  title={
                    <>
                      {title ?? state} → {to} {erased && <Badge>Erased</Badge>}
                    </>
                  }
                >
                  {decidedBy} · {aboutValues({ ...variables, ...frozen }) || sessionId}
                </Titled>
              ),
            },
            { header: 'Workflow', minor: true, cell: ({ workflow, mode }) => <Titled title={workflow}>{mode}</Titled> },
            { header: 'When', minor: true, fit: true, cell: ({ at }) => <Time at={at} /> },
            { header: 'Status', fit: true, cell: (receipt) => <ReceiptStatus receipt={receipt} /> },
            {
              header: '',
              cell: (receipt) => (
                <Button size="small" aria-label={`View decision ${receipt.seq} of ${receipt.sessionId}`} onClick={() => setOpened(receipt)}>
                  View
                </Button>
              ),
            },
          ]}
          empty={<Empty icon={ReceiptText} title="Nothing has been decided yet" />}
        />
      </Card>
      {opened && (
        <Dialog
          title="Receipt"
          description={opened.sessionDeleted && `The session ${opened.sessionId} was deleted, with the copies of its evidence.`}
          size="medium"
          footer={!opened.sessionDeleted && <LinkButton to={sessionAt(href, opened.sessionId)}>Open the session</LinkButton>}
          onClose={() => setOpened(undefined)}
        >
          <Receipt receipt={opened} />
        </Dialog>
      )}
    </Page>
  )
}
