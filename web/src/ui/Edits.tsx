import { useState } from 'react'
import { hasStatus, useAction } from '../api'
import { Button } from './Button'
import { Row } from './Layout'
import { same } from './same'
import { ErrorNotice, Notice } from './States'
import { useUnsavedGuard } from './unsaved'

/**
 * A form over something that others can change too. It shows what is saved until the first edit, and then holds on to that
 * moment's hash, so that `write` is refused if someone else has saved since.
 */
export function useEdits<T extends object>(
  saved: T,
  hash: string,
  write: (changes: Partial<T>, hash: string) => Promise<unknown>,
  done = 'Saved to the draft',
) {
  const [edits, setEdits] = useState<{ hash: string; changes: Partial<T> }>()
  const differing = (changes: Partial<T>) => Object.entries(changes).filter(([key, value]) => !same(value, saved[key as keyof T]))
  const changes = Object.fromEntries(differing(edits?.changes ?? {})) as Partial<T>
  const dirty = Object.keys(changes).length > 0
  const action = useAction((over: string) => write(changes, over), { inline: true, done })
  useUnsavedGuard(dirty, { saving: action.isPending })
  const saveOver = (over: string) =>
    // What was typed while the save was under way stays an edit.
    action.mutate(over, { onSuccess: () => setEdits((now) => (now && now !== edits ? { ...now, hash: '' } : undefined)) })
  return {
    value: { ...saved, ...changes },
    dirty,
    set: (more: Partial<T>) =>
      setEdits((now) => ({ hash: (dirty && now?.hash) || hash, changes: { ...(dirty && now?.changes), ...more } })),
    save: () => saveOver(edits?.hash || hash),
    overwrite: () => saveOver(hash),
    drop: () => {
      setEdits(undefined)
      action.reset()
    },
    saving: action.isPending,
    error: action.error,
  }
}

type Saving = Omit<ReturnType<typeof useEdits<object>>, 'value' | 'set'>

/** Why a save failed, and after a conflict the two ways on. */
export function SaveTrouble({ edits }: { edits: Saving }) {
  if (!hasStatus(edits.error, 412)) return <ErrorNotice error={edits.error} />
  const ways = (
    <Row>
      <Button onClick={edits.drop}>Use theirs</Button>
      <Button onClick={edits.overwrite}>Overwrite with mine</Button>
    </Row>
  )
  return (
    <Notice tone="danger" title="Someone else saved this while you were editing" action={ways}>
      Nothing was saved, and your edits are still here.
    </Notice>
  )
}

/** With `form` it submits that form, so that the browser checks its fields first. */
export function SaveButton({ edits, form }: { edits: Saving; form?: string }) {
  return (
    <>
      {edits.dirty && <span className="muted small">Unsaved edits</span>}
      <Button
        variant="primary"
        disabled={!edits.dirty}
        busy={edits.saving}
        {...(form ? { type: 'submit', form } : { onClick: edits.save })}
      >
        Save
      </Button>
    </>
  )
}
