import { useState } from 'react'
import { FormDialog, Segmented, slugify, TextField } from '../../ui'
import { fileKinds, type FileKind } from '../files'
import type { Workflow } from '../useWorkflow'
import type { Place } from './Source'

interface Props {
  workflow: Workflow
  onGo: (place: Place) => void
  onClose: () => void
}

/** The file is unsaved at first, as any edit is. */
export function NewFileDialog({ workflow: { folder, files, buffers }, onGo, onClose }: Props) {
  const [kind, setKind] = useState<FileKind>('hook')
  const [typed, setTyped] = useState('')
  const slug = slugify(typed.replace(/(\.test)?\.(js|ya?ml)$/i, ''))
  const name = fileKinds[kind].nameFor(slug)
  const named = name.includes('/')
  const taken = files.includes(name)
  const kinds = (['hook', 'script', 'case', 'prose', 'invariants'] as const).filter((each) => !files.includes(fileKinds[each].nameFor('')))
  const create = () => {
    buffers.edit(folder + name, fileKinds[kind].text)
    onGo({ name })
    return Promise.resolve()
  }
  return (
    <FormDialog title="New file" submit="Create" disabled={taken || (named && !slug)} onSubmit={create} onClose={onClose}>
      {named && (
        <TextField
          label="Name"
          value={typed}
          onChange={setTyped}
          hint={slug && name}
          error={taken ? `${name} exists already.` : undefined}
        />
      )}
      <Segmented label="Kind" value={kind} onChange={setKind} options={kinds.map((value) => ({ value, label: fileKinds[value].label }))} />
      <p className="muted small">{fileKinds[kind].about}</p>
    </FormDialog>
  )
}
