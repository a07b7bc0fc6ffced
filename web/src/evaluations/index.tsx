import { FlaskConical, Play } from 'lucide-react'
import { useState } from 'react'
import { Route, Routes } from 'react-router'
import { envRoute, useAll, useEnvironment, useList } from '../api'
import { NotFound } from '../shell/Crash'
import { Button, Card, Empty, FormDialog, Page, SelectField, startedColumn, Table, TextField, Titled } from '../ui'
import { Evaluation } from './Evaluation'
import { isBusy, Outcome, Tally, useEvaluate } from './parts'

export default function Evaluations() {
  return (
    <Routes>
      <Route index element={<List />} />
      <Route path=":id" element={<Evaluation />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  )
}

function List() {
  const { path, href, can } = useEnvironment()
  const [starting, setStarting] = useState(false)
  const evaluations = useList(`${envRoute}/evaluations`, { path }, { poll: (all) => (all?.some(isBusy) ? 1000 : 10_000) })
  const workflows = useAll(`${envRoute}/workflows`, { path }, { enabled: can('session:run') }).data?.map(({ slug }) => slug) ?? []
  const start = can('session:run') && workflows.length > 0 && (
    <Button variant="primary" icon={Play} onClick={() => setStarting(true)}>
      Run cases
    </Button>
  )
  return (
    <Page title="Evaluations" description="An evaluation runs a workflow’s cases on the draft, and keeps the results." actions={start}>
      <Card flush>
        <Table
          label="Evaluations"
          rows={evaluations}
          rowKey={({ id }) => id}
          rowHref={({ id }) => `${href}/evaluations/${id}`}
          columns={[
            { header: 'Workflow', cell: ({ workflow, actor }) => <Titled title={workflow}>{actor}</Titled> },
            { header: 'Result', fit: true, cell: (evaluation) => <Outcome evaluation={evaluation} /> },
            { header: 'Cases', fit: true, minor: true, cell: (evaluation) => <Tally evaluation={evaluation} /> },
            startedColumn,
          ]}
          empty={
            <Empty icon={FlaskConical} title="No evaluations yet">
              A case is a conversation with a workflow, and what should be true along the way. Cases are the files in its{' '}
              <code>tests/</code> folder.
            </Empty>
          }
        />
      </Card>
      {starting && <Start workflows={workflows} initial={evaluations.data?.[0]?.workflow} onClose={() => setStarting(false)} />}
    </Page>
  )
}

function Start({ workflows, initial, onClose }: { workflows: string[]; initial?: string; onClose: () => void }) {
  const evaluate = useEvaluate()
  const [workflow, setWorkflow] = useState(workflows.find((slug) => slug === initial) ?? workflows[0] ?? '')
  const [filter, setFilter] = useState('')
  return (
    <FormDialog
      title="Run cases"
      description="They run on the draft, with its model. A tool that changes something runs only if the case lists it under realTools."
      submit="Run"
      onSubmit={() => evaluate(workflow, filter.trim())}
      onClose={onClose}
    >
      <SelectField label="Workflow" value={workflow} onChange={setWorkflow}>
        {workflows.map((slug) => (
          <option key={slug}>{slug}</option>
        ))}
      </SelectField>
      <TextField label="Filter" optional hint="Only the cases whose path holds this text." value={filter} onChange={setFilter} />
    </FormDialog>
  )
}
