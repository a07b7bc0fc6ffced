import { Check, ChevronRight, Sparkles } from 'lucide-react'
import { useEffect, useEffectEvent, useRef, useState } from 'react'
import { Link, useParams, useSearchParams } from 'react-router'
import { useEnvironment } from '../api'
import { Badge, Boundary, Button, Failure, Loaded, Tabs, useTitle, useUnsavedGuard } from '../ui'
import styles from './editor.module.css'
import { specFile } from './files'
import { halfTyped } from './form/fields'
import { hasRules, RulesPanel } from './form/RulesPanel'
import { StatePanel } from './form/StatePanel'
import { GraphPane } from './GraphPane'
import { CasesPanel } from './panels/CasesPanel'
import { DesignPanel } from './panels/DesignPanel'
import { RunPanel } from './panels/RunPanel'
import { useRun } from './panels/useRun'
import { Conflicts } from './source/Conflicts'
import { Files } from './source/Files'
import { Problems } from './source/Problems'
import type { Place } from './source/Source'
import { useWorkflow, type Workflow } from './useWorkflow'

export default function EditorPage() {
  const { workflow = '' } = useParams()
  return <Opened key={workflow} slug={workflow} />
}

function Opened({ slug }: { slug: string }) {
  const workflow = useWorkflow(slug)
  useTitle(workflow.graph?.title ?? slug)
  useUnsavedGuard(halfTyped.use() + workflow.unsaved.length > 0, { saving: workflow.save.isPending })
  if (workflow.text === undefined && workflow.check.error)
    return <Failure error={workflow.check.error} retry={() => workflow.check.refetch()} />
  return <Loaded query={workflow.loading}>{() => <Editor workflow={workflow} />}</Loaded>
}

function useSaveKey(save: () => void) {
  const press = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return
    event.preventDefault()
    // Leaving a field commits what is typed in it.
    const field = document.activeElement
    if (field instanceof HTMLInputElement) {
      field.blur()
      field.focus()
    }
    save()
  })
  useEffect(() => {
    addEventListener('keydown', press)
    return () => removeEventListener('keydown', press)
  }, [])
}

function Editor({ workflow }: { workflow: Workflow }) {
  const { href, can } = useEnvironment()
  const { slug, graph, editable, unsaved, save } = workflow
  const [tab, setTab] = useState<'files' | 'state' | 'rules' | 'run' | 'cases'>('files')
  const [search] = useSearchParams()
  const [place, setPlace] = useState<Place>({ name: search.get('file') ?? specFile })
  const [selected, setSelected] = useState<string>()
  const [designing, setDesigning] = useState<boolean>()
  const run = useRun()
  const dirty = halfTyped.use() + unsaved.length > 0
  // Unlike a click, this also counts while an earlier save is still ending.
  useSaveKey(() => dirty && void save.mutateAsync().catch(() => undefined))

  const go = (to: Place) => {
    setPlace(to)
    setTab('files')
  }
  const select = (state?: string) => {
    setSelected(state)
    setPlace({ name: specFile, state })
    setTab('state')
  }
  const form = useRef<HTMLDivElement>(null)
  const focusForm = () =>
    requestAnimationFrame(() => {
      const name = form.current?.querySelector<HTMLInputElement>('input:enabled')
      ;(name ?? form.current)?.focus()
      name?.select()
    })
  const tabs = [
    { value: 'files', label: 'Files' },
    { value: 'state', label: 'State' },
    ...(editable || hasRules(graph) || tab === 'rules' ? ([{ value: 'rules', label: 'Rules' }] as const) : []),
    ...(can('session:run') ? ([{ value: 'run', label: 'Run' }] as const) : []),
    { value: 'cases', label: 'Cases' },
  ] as const

  return (
    <div className={styles.editor}>
      <header className={styles.header}>
        <Link to={`${href}/workflows`}>Workflows</Link>
        <ChevronRight />
        <h1 className="truncate">{graph?.title ?? slug}</h1>
        <Badge dot tone={dirty ? 'warning' : 'neutral'}>
          {dirty ? 'Unsaved' : editable ? 'Draft' : 'Draft, read-only'}
        </Badge>
        {graph?.disabled && <Badge>Disabled</Badge>}
        <span role="status" className="muted small truncate">
          {dirty && [...workflow.open.values()].some(({ merged }) => merged) && 'Your edits are merged with a newer save'}
        </span>
        <div className={styles.actions}>
          {editable && (
            <Button variant="ghost" icon={Sparkles} aria-pressed={designing ?? false} onClick={() => setDesigning(!designing)}>
              Design agent
            </Button>
          )}

          {editable && (
            <Button
              variant={dirty ? 'primary' : 'ghost'}
              icon={dirty ? undefined : Check}
              title="Ctrl+S"
              busy={save.isPending}
              onClick={() => save.mutate()}
            >
              {dirty ? 'Save' : 'Saved'}
            </Button>
          )}
        </div>
      </header>
      <Conflicts workflow={workflow} />
      <div className={styles.panes} data-designing={designing || undefined}>
        <GraphPane
          workflow={workflow}
          selected={tab === 'run' || tab === 'cases' ? undefined : selected}
          onSelect={select}
          onOpen={focusForm}
          active={run.active}
          path={run.path}
          trigger={run.started?.trigger}
        />
        <div className={styles.side}>
          <Tabs label="Beside the graph" value={tab} onChange={setTab} options={tabs} />
          <Files workflow={workflow} place={place} visible={tab === 'files'} onGo={go} />
          {tab === 'state' && (
            <div ref={form} className={styles.panel} role="region" aria-label="State" tabIndex={editable ? undefined : 0}>
              <Boundary title="The form cannot show this state" retryOn={`${selected ?? ''} ${workflow.text ?? ''}`}>
                <StatePanel workflow={workflow} selected={selected} onSelect={select} onGo={go} />
              </Boundary>
            </div>
          )}
          {tab === 'rules' && graph && (
            <div className={styles.panel} role="region" aria-label="Rules" tabIndex={0}>
              <Boundary title="The rules cannot be shown" retryOn={graph}>
                <RulesPanel workflow={workflow} onGo={go} />
              </Boundary>
            </div>
          )}
          {can('session:run') && (
            <div className={styles.panel} role="region" aria-label="Run" hidden={tab !== 'run'}>
              <Boundary title="The workflow cannot be run as it is" retryOn={graph}>
                <RunPanel workflow={workflow} run={run} />
              </Boundary>
            </div>
          )}
          <div className={styles.panel} role="region" aria-label="Cases" hidden={tab !== 'cases'}>
            <CasesPanel workflow={workflow} onGo={go} />
          </div>
          <Problems workflow={workflow} onGo={go} />
        </div>
        {designing !== undefined && (
          <aside className={styles.design} aria-label="Design agent" hidden={!designing}>
            <DesignPanel workflow={workflow} open={designing} onClose={() => setDesigning(false)} />
          </aside>
        )}
      </div>
    </div>
  )
}
