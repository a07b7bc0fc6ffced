import { Webhook as WebhookIcon } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useEnvironment, useGet, type Schemas } from '../api'
import {
  Badge,
  Button,
  Card,
  Checkbox,
  confirm,
  Copyable,
  Empty,
  FormDialog,
  Loaded,
  Notice,
  Stack,
  ShownOnce,
  Table,
  TextField,
  Time,
  Titled,
} from '../ui'

const route = `${envRoute}/decision-webhook` as const

export function Webhook() {
  const { path } = useEnvironment()
  const query = useGet(route, { path })
  const [editing, setEditing] = useState(false)
  const remove = () =>
    confirm({
      title: 'Remove the webhook?',
      text: 'What has not been delivered yet is dropped, and its secret ends.',
      action: 'Remove webhook',
      danger: true,
      run: () => api.DELETE(route, { params: { path } }),
    })
  const actions = query.data && (
    <>
      {query.data.url && <Button onClick={() => void remove()}>Remove</Button>}
      <Button onClick={() => setEditing(true)}>{query.data.url ? 'Edit' : 'Set webhook'}</Button>
    </>
  )
  return (
    <Card
      title="Webhook"
      description="Announces each new decision with a signed request, as Standard Webhooks specifies."
      actions={actions}
    >
      <Loaded query={query}>
        {(webhook) => (
          <>
            {webhook.url ? (
              <Announcements url={webhook.url} gone={webhook.gone} />
            ) : (
              <Empty icon={WebhookIcon} title="Decisions are not announced" />
            )}
            {editing && <WebhookDialog webhook={webhook} onClose={() => setEditing(false)} />}
          </>
        )}
      </Loaded>
    </Card>
  )
}

const statuses = { pending: ['accent', 'Pending'], delivered: ['success', 'Delivered'], failed: ['danger', 'Failed'] } as const

function Announcements({ url, gone }: { url: string; gone?: boolean }) {
  const { path } = useEnvironment()
  const { data, error, refetch } = useGet(`${route}/announcements`, { path, query: { limit: 5 } }, { poll: 3000 })
  return (
    <Stack gap={3}>
      <Copyable label="the URL" text={url} />
      {gone && <Notice tone="danger">The receiver answered 410 Gone. Nothing is sent until you save the webhook again.</Notice>}
      <Table
        label="Latest announcements"
        rows={{ data: data?.items, error, refetch }}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Session', minor: true, cell: ({ sessionId, seq }) => <Titled title={sessionId}>Decision {seq}</Titled> },
          {
            header: 'Last result',
            cell: ({ result, attempts, triedAt, nextAt }) => (
              <Titled title={result ?? 'None yet'}>
                {triedAt && (
                  <>
                    Attempt {attempts}, <Time at={triedAt} />
                    {nextAt && (
                      <>
                        . Next <Time at={nextAt} />
                      </>
                    )}
                  </>
                )}
              </Titled>
            ),
          },
          { header: 'Status', fit: true, cell: ({ status }) => <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge> },
        ]}
        empty={<p className="muted small">No decision has been announced yet.</p>}
      />
    </Stack>
  )
}

function WebhookDialog({ webhook, onClose }: { webhook: Schemas['Webhook']; onClose: () => void }) {
  const { path } = useEnvironment()
  const [url, setUrl] = useState(webhook.url ?? '')
  const [testing, setTesting] = useState(webhook.testing)
  const [newSecret, setNewSecret] = useState(false)
  const [secret, setSecret] = useState<string>()
  const save = async () => setSecret((await body(api.PUT(route, { params: { path }, body: { url, testing, newSecret } }))).secret)
  if (secret) {
    return (
      <ShownOnce title="Copy the secret" description="The receiver verifies each request with it. It is shown only now." onClose={onClose}>
        <Copyable label="the secret" text={secret} />
      </ShownOnce>
    )
  }
  return (
    <FormDialog
      title="Webhook for decisions"
      description="It applies at once, and only in this environment."
      submit="Save webhook"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        label="URL"
        type="url"
        required
        maxLength={2000}
        placeholder="https://hooks.example.com/archmax"
        value={url}
        onChange={setUrl}
      />
      <Checkbox label="Announce testing sessions too" checked={testing} onChange={setTesting} />
      {webhook.url && <Checkbox label="Make a new secret" hint="The old one ends at once." checked={newSecret} onChange={setNewSecret} />}
    </FormDialog>
  )
}
