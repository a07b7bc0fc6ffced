import { ChartColumn } from 'lucide-react'
import { useState } from 'react'
import { useEnvironment } from '../api'
import { RolloutCard } from '../rollouts/RolloutCard'
import { Card, Empty, lastDays, Loaded, Page, periods, Segmented } from '../ui'
import { Charts } from './Charts'
import { ByVersion, ByWorkflow } from './Tables'
import { Totals } from './Totals'
import { Traffic } from './Traffic'
import { useStats } from './useStats'

const modes = [
  { value: 'production', label: 'Production' },
  { value: 'testing', label: 'Testing' },
]

export default function Overview() {
  const { agent } = useEnvironment()
  const [mode, setMode] = useState('production')
  const [period, setPeriod] = useState('30')
  const days = lastDays(Number(period))
  const scope = { mode, from: days[0] }
  const byDay = useStats('day', scope)
  const pickers = (
    <>
      <Segmented label="Mode" options={modes} value={mode} onChange={setMode} />
      <Segmented label="Period" options={periods} value={period} onChange={setPeriod} />
    </>
  )
  return (
    <Page title="Overview" description="How the sessions went. Deleted sessions still count here." actions={pickers}>
      <RolloutCard />
      <Loaded query={byDay}>
        {({ total, items }) =>
          total.sessions === 0 ? (
            <Card flush>
              <Empty icon={ChartColumn} title={`No ${mode} sessions in the last ${period} days`} />
            </Card>
          ) : (
            <>
              <Card>
                <Totals total={total} />
                <Charts days={days} items={items} />
              </Card>
              {mode === 'production' && <ByVersion scope={scope} />}
              {agent.kind === 'agent' && <ByWorkflow scope={scope} />}
              {agent.kind === 'agent' && <Traffic key={`${mode} ${period}`} scope={scope} />}
            </>
          )
        }
      </Loaded>
    </Page>
  )
}
