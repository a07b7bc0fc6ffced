import { Gauge, X } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useAll, useEnvironment, useGet, type Schemas } from '../api'
import {
  Button,
  Card,
  Columns,
  confirm,
  Empty,
  firstOfMonth,
  formatNumber,
  formatUsd,
  FormDialog,
  IconButton,
  Row,
  SelectField,
  Stack,
  Table,
  TextField,
  toast,
  today,
} from '../ui'
import { Use } from './Use'

type Cap = Schemas['Cap']

function useSpendByWorkflow(from?: string) {
  const { path } = useEnvironment()
  const report = useGet(`${envRoute}/spend`, { path, query: { by: 'workflow', from } }, { keep: true }).data
  return new Map(report?.items.map((item) => [item.key, item]))
}

function CapUse({ cap: { workflow, period, usd, per } }: { cap: Cap }) {
  const used = useSpendByWorkflow(period === 'day' ? today() : firstOfMonth()).get(workflow)?.usd ?? 0
  if (per) return `${formatUsd(usd)} a ${period} for each tenant`
  if (period === 'session') return `${formatUsd(usd)} a session`
  return (
    <Use used={used} most={usd}>
      {formatUsd(used)} of {formatUsd(usd)} {period === 'day' ? 'today' : 'this month'}
    </Use>
  )
}

function CapLine({ cap }: { cap: Cap }) {
  const { path, can } = useEnvironment()
  const { workflow, per } = cap
  const name = `the cap of ${workflow}${per ? ' for each tenant' : ''}`
  const remove = () =>
    confirm({
      title: `Remove ${name}?`,
      text: 'Sessions that only this cap holds go on.',
      action: 'Remove cap',
      danger: true,
      run: () => api.DELETE(`${envRoute}/spend-caps/{workflow}`, { params: { path: { ...path, workflow }, query: { per } } }),
    })
  return (
    <Row>
      <CapUse cap={cap} />
      {can('agent:write') && <IconButton size="small" icon={X} label={`Remove ${name}`} onClick={() => void remove()} />}
    </Row>
  )
}

function CapDialog({ workflow, caps, onClose }: { workflow: string; caps: Cap[]; onClose: () => void }) {
  const { path } = useEnvironment()
  const formFor = (per: Cap['per']) => {
    const cap = caps.find((each) => each.per === per)
    return { per, usd: String(cap?.usd ?? ''), period: cap?.period ?? 'day' }
  }
  const [form, setForm] = useState(formFor(caps[0]?.per))
  const save = async () => {
    const { warnings } = await body(
      api.PUT(`${envRoute}/spend-caps/{workflow}`, { params: { path: { ...path, workflow } }, body: { ...form, usd: Number(form.usd) } }),
    )
    for (const { message } of warnings) toast(message, { tone: 'danger' })
  }
  return (
    <FormDialog
      title={`Cap the spend of ${workflow}`}
      description="It applies at once. A session that would pass it waits, and goes on when the cap is raised or the period ends."
      submit="Save cap"
      onSubmit={save}
      onClose={onClose}
    >
      <SelectField
        label="Applies to"
        hint="A workflow can have one cap of each kind."
        value={form.per ?? ''}
        onChange={(per) => setForm(formFor(per ? 'tenant' : undefined))}
      >
        <option value="">All sessions</option>
        <option value="tenant">Each tenant separately</option>
      </SelectField>
      <Columns>
        <TextField label="USD" type="number" min={0} step="any" required value={form.usd} onChange={(usd) => setForm({ ...form, usd })} />
        <SelectField label="For each" value={form.period} onChange={(period) => setForm({ ...form, period: period as Cap['period'] })}>
          <option value="day">Day, in UTC</option>
          <option value="month">Month, in UTC</option>
          <option value="session">Session</option>
        </SelectField>
      </Columns>
    </FormDialog>
  )
}

export function Caps({ from }: { from?: string }) {
  const { agent, path, can } = useEnvironment()
  const [edited, setEdited] = useState<string>()
  const spent = useSpendByWorkflow(from)
  const { data: list, error, refetch } = useAll(`${envRoute}/spend-caps`, { path })
  const drafted = useAll(`${envRoute}/workflows`, { path }).data ?? []
  const caps = Map.groupBy(list ?? [], ({ workflow }) => workflow)
  const authored = agent.kind === 'assistant' ? ['chat'] : drafted.map(({ slug }) => slug)
  const workflows = [...new Set([...authored, ...spent.keys(), ...caps.keys()])].sort()
  const capsOf = (workflow: string) => (
    <Stack gap={1}>
      {caps.get(workflow)?.map((cap) => <CapLine key={cap.per ?? ''} cap={cap} />) ?? <span className="muted">None</span>}
    </Stack>
  )
  return (
    <Card title="By workflow" description="A cap applies only to this environment. Forking and promoting do not copy it." flush>
      <Table
        label="Spend by workflow"
        rows={{ data: list && workflows, error, refetch }}
        rowKey={(workflow) => workflow}
        columns={[
          { header: 'Workflow', cell: (workflow) => workflow },
          { header: 'Cap', cell: capsOf },
          { header: 'Calls', align: 'end', minor: true, cell: (workflow) => formatNumber(spent.get(workflow)?.calls ?? 0) },
          { header: 'Spend', align: 'end', minor: true, cell: (workflow) => formatUsd(spent.get(workflow)?.usd ?? 0) },
          can('agent:write') && {
            header: '',
            cell: (workflow) => (
              <Button size="small" aria-label={`Set cap of ${workflow}`} onClick={() => setEdited(workflow)}>
                Set cap
              </Button>
            ),
          },
        ]}
        empty={<Empty icon={Gauge} title="No workflows to cap" />}
      />
      {edited && <CapDialog workflow={edited} caps={caps.get(edited) ?? []} onClose={() => setEdited(undefined)} />}
    </Card>
  )
}
