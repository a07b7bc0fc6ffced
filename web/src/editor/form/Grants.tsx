import { ListChecks } from 'lucide-react'
import { useState } from 'react'
import { Button, Checkbox } from '../../ui'
import { at, itemsAt, textAt } from '../yaml/data'
import { dataOf, type Path } from '../yaml/source'
import { appendAt, setInState } from '../yaml/states'
import styles from './form.module.css'
import { GrantDialog } from './GrantDialog'
import { List, nameOf, pathIn, type Scope } from './Lists'
import type { Edited } from './StateForm'
import { ToolPicker } from './ToolPicker'

const mounts = ['mounts', 'allow']

/** The tools that a state, or the whole workflow, grants. */
export function Tools({ edited, label, about }: { edited: Scope; label: string; about?: string }) {
  const { workflow } = edited
  const { completions, editable, change, text = '' } = workflow
  const [picking, setPicking] = useState(false)
  const [limited, setLimited] = useState<Path>()
  const tools = ['tools', edited.slug === undefined ? 'allow_always' : 'allow']
  const [data, list] = [dataOf(text), pathIn(edited, tools)]
  return (
    <div className={styles.grants}>
      <List
        edited={edited}
        path={tools}
        label={label}
        noun="a tool"
        hint={completions?.warnings[0]?.message}
        suggestions={completions?.tools}
        onOpen={setLimited}
      />
      {about && <p>{about}</p>}
      {editable && completions && (
        <Button size="small" icon={ListChecks} onClick={() => setPicking(true)}>
          Choose from a list
        </Button>
      )}
      {picking && completions && (
        <ToolPicker
          names={completions}
          granted={itemsAt(data, ...list).map((item) => nameOf(at(data, ...item)))}
          onAdd={(tool) => change(appendAt(list, tool))}
          onClose={() => setPicking(false)}
        />
      )}
      {limited && <GrantDialog workflow={workflow} path={limited} onClose={() => setLimited(undefined)} />}
    </div>
  )
}

export function Denials({ edited, label }: { edited: Scope; label: string }) {
  const { workflow } = edited
  const [narrowed, setNarrowed] = useState<Path>()
  return (
    <>
      <List
        edited={edited}
        path={['tools', edited.slug === undefined ? 'forbid_always' : 'forbid']}
        label={label}
        noun="a tool"
        hint="No grant overrides these."
        suggestions={workflow.completions?.tools}
        onOpen={setNarrowed}
      />
      {narrowed && <GrantDialog denies workflow={workflow} path={narrowed} onClose={() => setNarrowed(undefined)} />}
    </>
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
