import { Radio } from 'lucide-react'
import { count, Notice } from '../ui'
import { linkNames, type Kit } from './kit'

export function Affected({ kit }: { kit: Kit }) {
  if (kit.links.length === 0) return null
  return (
    <Notice tone="warning" icon={Radio} title={`A change reaches ${count(kit.links.length, 'environment')}, without a publish`}>
      The sessions of {new Intl.ListFormat('en').format(linkNames(kit))} get it at their next turn, in production too.
    </Notice>
  )
}
