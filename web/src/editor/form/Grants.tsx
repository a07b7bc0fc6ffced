import { ListChecks } from 'lucide-react'
import { useState } from 'react'
import { Button, Checkbox } from '../../ui'
import type { Path } from '../yaml/source'
import { appendInState, at, itemsAt, setInState, textAt } from '../yaml/states'
import styles from './form.module.css'
import { GrantDialog } from './GrantDialog'
import { List, nameOf } from './Lists'
import type { Edited } from './StateForm'
import { ToolPicker } from './ToolPicker'

const [tools, mounts] = [
  ['tools', 'allow'],
  ['mounts', 'allow'],
]

export function Tools({ edited }: { edited: Edited }) {
  const { slug, state, workflow } = edited
  const { completions, graph, editable, change } = workflow
  const [picking, setPicking] = useState(false)
  const [limited, setLimited] = useState<Path>()
  const own = itemsAt(state, ...tools).map((item) => nameOf(at(state, ...item)))
  const inherited = graph?.states.find((each) => each.slug === slug)?.inherited ?? []
  return (
    <div className={styles.grants}>
      <List
        edited={edited}
        path={tools}
        label="Tools"
        noun="a tool"
        hint={completions?.warnings[0]?.message}
        suggestions={completions?.tools}
        onOpen={setLimited}
      />
      <p>{inherited.length > 0 ? `It also has the workflow’s tools: ${inherited.join(', ')}.` : 'The workflow gives it no other tools.'}</p>
      {editable && completions && (
        <Button size="small" icon={ListChecks} onClick={() => setPicking(true)}>
          Choose from a list
        </Button>
      )}
      {picking && completions && (
        <ToolPicker
          names={completions}
          granted={own}
          onAdd={(tool) => change(appendInState(slug, tools, tool))}
          onClose={() => setPicking(false)}
        />
      )}
      {limited && <GrantDialog edited={edited} path={limited} onClose={() => setLimited(undefined)} />}
    </div>
  )
}

export function Mounts({ edited }: { edited: Edited }) {
  const { slug, state, workflow } = edited
  const setAccess = (item: Path, writable: boolean) => {
    const [entry, access] = [at(state, ...item), writable ? 'read_write' : 'read']
    const whole = { mount: nameOf(entry), access }
    if (typeof entry !== 'string') workflow.change(setInState(slug, [...item, 'access'], access))
    else workflow.change(setInState(slug, item, item.length > mounts.length ? whole : [whole]))
  }
  return (
    <div className={styles.grants}>
      <List edited={edited} path={mounts} label="Mounts" noun="a mount" suggestions={workflow.completions?.mounts} />
      {workflow.editable &&
        itemsAt(state, ...mounts).map((item) => (
          <Checkbox
            key={item.join()}
            label={`May write to ${nameOf(at(state, ...item))}`}
            checked={textAt(state, ...item, 'access') === 'read_write'}
            onChange={(writable) => setAccess(item, writable)}
          />
        ))}
    </div>
  )
}
