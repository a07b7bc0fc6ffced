import { useQuery } from '@tanstack/react-query'
import { ChevronsUpDown, FileCode2, FilePlus2, Trash2 } from 'lucide-react'
import { Fragment, useState } from 'react'
import { confirm, count, IconButton, Loaded, Menu, MenuHeading, MenuItem } from '../../ui'
import { groupOf, specFile } from '../files'
import type { Workflow } from '../useWorkflow'
import { NewFileDialog } from './NewFileDialog'
import { Source, type Place } from './Source'
import styles from './source.module.css'

interface Props {
  workflow: Workflow
  place: Place
  visible: boolean
  onGo: (place: Place) => void
}

const groups = ['Workflow', 'Hooks', 'Scripts', 'Cases', 'Other files']

/** The files of the workflow's folder, one at a time. */
export function Files({ workflow, place, visible, onGo }: Props) {
  const { folder, files, unsaved, open, buffers, editable } = workflow
  const [adding, setAdding] = useState(false)
  const name = files.includes(place.name) ? place.name : specFile
  const missing = !open.has(folder + name)
  const opening = useQuery({
    queryKey: ['open', folder, name],
    queryFn: () => buffers.open(folder + name).then(() => true),
    enabled: missing,
    gcTime: 0,
  })
  const remove = () =>
    confirm({
      title: `Delete ${name}?`,
      text: 'It is removed from the draft.',
      action: 'Delete',
      danger: true,
      run: () => buffers.remove(folder + name),
    })
  const picker = (
    <>
      <FileCode2 />
      <code className="truncate">{name}</code> <small>{count(files.length, 'file')}</small>
      <ChevronsUpDown />
    </>
  )
  return (
    <div className={styles.files} hidden={!visible}>
      <div className={styles.bar}>
        <Menu label={`${name} ${count(files.length, 'file')}`} trigger={picker} className={styles.picker}>
          {groups.map((group) => {
            const members = files.filter((file) => groupOf(file) === group).sort((a, b) => Number(b === specFile) - Number(a === specFile))
            return (
              <Fragment key={group}>
                {members.length > 0 && <MenuHeading>{group}</MenuHeading>}
                {members.map((file) => (
                  <MenuItem
                    key={file}
                    checked={file === name}
                    detail={unsaved.includes(file) && 'Unsaved'}
                    onSelect={() => onGo({ name: file })}
                  >
                    {file}
                  </MenuItem>
                ))}
              </Fragment>
            )
          })}
        </Menu>
        {editable && name !== specFile && <IconButton size="small" icon={Trash2} label="Delete file" onClick={() => void remove()} />}
        {editable && <IconButton size="small" icon={FilePlus2} label="New file" onClick={() => setAdding(true)} />}
      </div>
      {missing && <Loaded query={opening}>{() => null}</Loaded>}
      {[...open].map(([path, buffer]) => (
        <Source key={path} {...{ workflow, buffer, place }} name={path.slice(folder.length)} visible={visible && path === folder + name} />
      ))}
      {adding && <NewFileDialog workflow={workflow} onGo={onGo} onClose={() => setAdding(false)} />}
    </div>
  )
}
