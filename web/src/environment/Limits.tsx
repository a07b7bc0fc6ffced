import { Gauge } from 'lucide-react'
import { useState } from 'react'
import { envRoute, useEnvironment, useGet } from '../api'
import { Card, Empty, Loaded, Notice, SearchInput, Segmented } from '../ui'
import { LimitList } from './LimitList'
import { Section } from './Section'

const modes = [
  { value: 'production', label: 'Production' },
  { value: 'testing', label: 'Testing' },
]

export function Limits() {
  const { path } = useEnvironment()
  const [mode, setMode] = useState('production')
  const [by, setBy] = useState('')
  const report = useGet(`${envRoute}/totals`, { path, query: { mode, by: by.trim() } }, { keep: true, poll: 5000 })
  return (
    <Section actions={<Segmented label="Sessions" options={modes} value={mode} onChange={setMode} />}>
      <Loaded query={report}>
        {({ limits, warnings }) => (
          <>
            {warnings.map(({ message }) => (
              <Notice key={message} tone="warning">
                {message}
              </Notice>
            ))}
            {limits.some((limit) => limit.by && limit.period) && (
              <SearchInput label="Find a total by its exact value, such as a customer’s id" value={by} onChange={setBy} />
            )}
            {[...new Set(limits.map(({ workflow }) => workflow))].map((workflow) => (
              <Card key={workflow} title={workflow}>
                <LimitList limits={limits.filter((limit) => limit.workflow === workflow)} />
              </Card>
            ))}
            {limits.length === 0 && (
              <Empty icon={Gauge} title={`${mode === 'testing' ? 'The draft' : 'The current version'} has no limits`}>
                A rule in a workflow’s invariants.yaml can limit how often a tool is called, or what its amounts add up to.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Section>
  )
}
