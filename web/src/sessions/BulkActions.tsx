import { ChevronDown, CircleStop, Play, Trash2 } from 'lucide-react'
import { useEffect, useState } from 'react'
import { api, body, envRoute, refresh, useEnvironment, useGet, type List, type Schemas } from '../api'
import { Button, confirm, count, ErrorNotice, formatNumber, Menu, MenuItem, Notice, shortCommit } from '../ui'
import { filterLabels, type Filter, type FilterName } from './filter'
import styles from './SessionList.module.css'

const offers = {
  resume: {
    icon: Play,
    verb: 'Resume',
    text: 'Those that were cut off or wait for a service go on, and their tools run for real. The others are skipped.',
  },
  cancel: { icon: CircleStop, verb: 'Cancel', text: 'Those that are open end as cancelled. What their tools have done stays done.' },
  delete: {
    icon: Trash2,
    verb: 'Delete',
    text: 'Their transcripts, files, sub-workflows and replays are deleted too. This cannot be undone.',
  },
}

const words = {
  resume: { doing: 'Resuming', done: 'Resumed', skipped: 'had nothing to resume' },
  cancel: { doing: 'Cancelling', done: 'Cancelled', skipped: 'had already ended' },
  delete: { doing: 'Deleting', done: 'Deleted', skipped: 'could not be deleted or had already gone' },
  erase: { doing: 'Erasing', done: 'Erased', skipped: 'had already gone' },
}

function describe(filter: Filter, name: FilterName) {
  if (name === 'flagged') return filterLabels.flagged
  return `${filterLabels[name]}: ${name === 'commit' ? shortCommit(filter.valueOf(name)) : filter.valueOf(name)}`
}

interface Props {
  filter: Filter
  sessions: List<unknown>
  onStart: (id: string) => void
}

/** Resumes, cancels or deletes all the sessions that the filter finds, also those that the list has not loaded. */
export function BulkActions({ filter, sessions, onStart }: Props) {
  const { environment, path } = useEnvironment()
  const [listed, all] = [sessions.data?.length ?? 0, filter.active.length === 0]
  const ask = (action: keyof typeof offers) =>
    confirm({
      title: `${offers[action].verb} ${all ? `every session of ${environment.name}` : 'all matching sessions'}?`,
      text: offers[action].text,
      detail: (
        <Notice tone={all ? 'warning' : 'neutral'} title={`${sessions.more ? 'More than ' : ''}${count(listed, 'session')} at the moment`}>
          {all ? 'No filter is set.' : filter.active.map((name) => <div key={name}>{describe(filter, name)}</div>)}
        </Notice>
      ),
      action: `${offers[action].verb} sessions`,
      danger: action !== 'resume',
      typed: all && action !== 'resume' ? environment.name : undefined,
      run: async () => {
        const started = await body(api.POST(`${envRoute}/actions`, { params: { path }, body: { action, filter: filter.query, all } }))
        onStart(started.id)
      },
    })
  const trigger = (
    <>
      Act on all <ChevronDown />
    </>
  )
  return (
    <Menu label="Act on all" trigger={trigger} align="end">
      {(['resume', 'cancel', 'delete'] as const).map((action) => (
        <MenuItem key={action} icon={offers[action].icon} danger={action === 'delete'} disabled={listed === 0} onSelect={() => ask(action)}>
          {offers[action].verb} {all ? 'every session' : 'all that match'}
        </MenuItem>
      ))}
    </Menu>
  )
}

function Progress({ action: { action, status, total, done, skipped }, onDismiss }: { action: Schemas['Action']; onDismiss: () => void }) {
  const said = words[action]
  if (status === 'finished') {
    return (
      <Notice tone="success" title={`${said.done} ${count(done, 'session')}`} action={<Button onClick={onDismiss}>Dismiss</Button>}>
        {skipped > 0 && `Skipped ${formatNumber(skipped)} that ${said.skipped}.`}
      </Notice>
    )
  }
  const known = status === 'running'
  return (
    <Notice tone="accent" title={`${said.doing} sessions`}>
      {known ? `${formatNumber(done + skipped)} of ${formatNumber(total)}.` : 'Finding them.'} This goes on if you leave the page.
      <progress className={styles.progress} aria-label="Progress" max={total || 1} value={known ? done + skipped : undefined} />
    </Notice>
  )
}

/** Follows the action that was started here, or else one that was already under way. */
export function BulkProgress({ started }: { started?: string }) {
  const { path } = useEnvironment()
  const latest = useGet(`${envRoute}/actions`, { path, query: { limit: 1 } }).data?.items[0]
  const id = started ?? (latest?.status === 'finished' ? undefined : latest?.id)
  const { data: action, error } = useGet(
    `${envRoute}/actions/{id}`,
    { path: { ...path, id: id ?? '' } },
    { enabled: id !== undefined, poll: (last) => last?.status !== 'finished' && 500 },
  )
  const [dismissed, setDismissed] = useState<string>()
  const finished = action?.status === 'finished' ? id : undefined
  useEffect(() => {
    if (finished) void refresh(`${envRoute}/sessions`)
  }, [finished])
  if (id === undefined || id === dismissed) return null
  return <div role="status">{action ? <Progress action={action} onDismiss={() => setDismissed(id)} /> : <ErrorNotice error={error} />}</div>
}
