import { CircleAlert, MousePointerClick } from 'lucide-react'
import { Empty } from '../../ui'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import { at, keysAt } from '../yaml/data'
import { dataOf } from '../yaml/source'
import { StateForm } from './StateForm'

interface Props {
  workflow: Workflow
  selected?: string
  onSelect: (slug?: string) => void
  onGo: (place: Place) => void
}

export function StatePanel({ workflow, selected, onSelect, onGo }: Props) {
  const data = dataOf(workflow.text ?? '')
  const slugs = keysAt(data, 'states')
  if (data === undefined) {
    return (
      <Empty icon={CircleAlert} title="The file is not YAML yet">
        The form comes back once the problem below is fixed.
      </Empty>
    )
  }
  if (!selected || !slugs.includes(selected)) {
    return (
      <Empty icon={MousePointerClick} title="No state is selected">
        Choose one in the graph, by a click or with Tab and Enter.
      </Empty>
    )
  }
  return <StateForm edited={{ workflow, slug: selected, state: at(data, 'states', selected), slugs }} onRenamed={onSelect} onGo={onGo} />
}
