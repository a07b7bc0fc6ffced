import { Gauge, X } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useAll, useEnvironment, useGet, type Schemas } from '../api'
import {
  Button,
  Card,
  Columns,
  confirm,
  Empty,
  formatNumber,
  formatUsd,
  FormDialog,
  IconButton,
  Row,
  SelectField,
  Table,
  TextField,
  toast,
} from '../ui'
import { firstOfMonth, today } from './days'
import { Use } from './Use'

type Cap = Schemas['Cap']

function useSpendByWorkflow(from?: string) {
  const { path } = useEnvironment()
  const report = useGet(`${envRoute}/spend`, { path, query: { by: 'workflow', from } }, { keep: true }).data
  return new Map(report?.items.map((item) => [item.key, item]))
}

function CapUse({ cap: { workflow, period, usd } }: { cap: Cap }) {
  const used = useSpendByWorkflow(period === 'day' ? today() : firstOfMonth()).get(workflow)?.usd ?? 0
  if (period === 'session') return `${formatUsd(usd)} a session`
  return (
    <Use used={used} most={usd}>
      {formatUsd(used)} of {formatUsd(usd)} {period === 'day' ? 'today' : 'this month'}
    </Use>
  )
}

function CapDialog({ workflow, cap, onClose }: { workflow: string; cap?: Cap; onClose: () => void }) {
  const { path } = useEnvironment()
  const [usd, setUsd] = useState(String(cap?.usd ?? ''))
  const [period, setPeriod] = useState(cap?.period ?? 'day')
  const save = async () => {
    const { warnings } = await body(
      api.PUT(`${envRoute}/spend-caps/{workflow}`, { params: { path: { ...path, workflow } }, body: { usd: Number(usd), period } }),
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
      <Columns>
        <TextField label="USD" type="number" min={0} step="any" required value={usd} onChange={setUsd} />
        <SelectField label="For each" value={period} onChange={(chosen) => setPeriod(chosen as Cap['period'])}>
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
  const caps = new Map(list?.map((cap) => [cap.workflow, cap]))
  const authored = agent.kind === 'assistant' ? ['chat'] : drafted.map(({ slug }) => slug)
  const workflows = [...new Set([...authored, ...spent.keys(), ...caps.keys()])].sort()
  const remove = (workflow: string) =>
    confirm({
      title: `Remove the cap of ${workflow}?`,
      text: 'Its spend has no limit then, and sessions that the cap holds go on.',
      action: 'Remove cap',
      danger: true,
      run: () => api.DELETE(`${envRoute}/spend-caps/{workflow}`, { params: { path: { ...path, workflow } } }),
    })
  const capOf = (cap?: Cap) => (cap ? <CapUse cap={cap} /> : <span className="muted">None</span>)
  return (
    <Card title="By workflow" description="A cap belongs to this environment. Neither a fork nor a promote carries it." flush>
      <Table
        label="Spend by workflow"
        rows={{ data: list && workflows, error, refetch }}
        rowKey={(workflow) => workflow}
        columns={[
          { header: 'Workflow', cell: (workflow) => workflow },
          { header: 'Cap', cell: (workflow) => capOf(caps.get(workflow)) },
          { header: 'Calls', align: 'end', minor: true, cell: (workflow) => formatNumber(spent.get(workflow)?.calls ?? 0) },
          { header: 'Spend', align: 'end', minor: true, cell: (workflow) => formatUsd(spent.get(workflow)?.usd ?? 0) },
          can('agent:write') && {
            header: '',
            cell: (workflow) => (
              <Row gap={1}>
                {caps.has(workflow) && (
                  <IconButton size="small" icon={X} label={`Remove the cap of ${workflow}`} onClick={() => void remove(workflow)} />
                )}
                <Button size="small" aria-label={`Set cap of ${workflow}`} onClick={() => setEdited(workflow)}>
                  Set cap
                </Button>
              </Row>
            ),
          },
        ]}
        empty={<Empty icon={Gauge} title="No workflows to cap" />}
      />
      {edited && <CapDialog workflow={edited} cap={caps.get(edited)} onClose={() => setEdited(undefined)} />}
    </Card>
  )
}
