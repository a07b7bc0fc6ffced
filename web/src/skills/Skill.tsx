import { FilePlus, FileText, Sparkles, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Link, useNavigate, useParams } from 'react-router'
import { api, encodePath, envRoute, useAll, useEnvironment, type Schemas } from '../api'
import { UploadButton } from '../files/Upload'
import { PendingBadge } from '../shell/PendingBadge'
import { Button, confirm, Empty, Loaded, Menu, MenuItem, NameDialog, Page, unguarded } from '../ui'
import { DraftFile } from './DraftFile'
import styles from './Skill.module.css'

const mainFile = 'SKILL.md'

export function Skill() {
  const { path, href, url, can } = useEnvironment()
  const navigate = useNavigate()
  const { skill = '', '*': rest } = useParams()
  const [adding, setAdding] = useState(false)
  const [folder, here, open] = [`skills/${skill}`, `${href}/skills/${encodeURIComponent(skill)}`, rest || mainFile]
  const files = useAll(`${envRoute}/files`, { path, query: { folder } })
  const write = (edits: Schemas['Edit'][]) => api.POST(`${envRoute}/files`, { params: { path }, body: { files: edits } })

  const remove = (what: string, doomed: Schemas['File'][], then: string) =>
    confirm({
      title: `Delete ${what}?`,
      text: 'It is removed from the draft now, and from production when you publish.',
      action: 'Delete',
      danger: true,
      run: async () => {
        await write(doomed.map((file) => ({ path: file.path, delete: true, ifMatch: file.hash })))
        await navigate(then, unguarded)
      },
    })
  const add = async (name: string) => {
    await write([{ path: `${folder}/${name}`, content: '', ifNoneMatch: '*' }])
    setAdding(false)
    await navigate(`${here}/${encodePath(name)}`)
  }
  const actions = can('agent:write') && (
    <>
      <UploadButton to={`${url}/files/${encodePath(folder)}`} />
      <Button icon={FilePlus} onClick={() => setAdding(true)}>
        New file
      </Button>
      <Menu label="More">
        {open !== mainFile && (
          <MenuItem
            icon={Trash2}
            onSelect={() => remove(open, files.data?.filter((file) => file.path === `${folder}/${open}`) ?? [], here)}
          >
            Delete {open}
          </MenuItem>
        )}
        <MenuItem icon={Trash2} danger onSelect={() => remove(`the skill ${skill}`, files.data ?? [], `${href}/skills`)}>
          Delete skill
        </MenuItem>
      </Menu>
    </>
  )
  const workspace = (names: string[]) => (
    <div className={styles.skill}>
      <nav aria-label="The skill's files">
        {names.map((name) => (
          <Link key={name} to={`${here}/${encodePath(name)}`} title={name} aria-current={name === open ? 'page' : undefined}>
            <FileText />
            <span className="truncate">{name}</span>
          </Link>
        ))}
      </nav>
      <DraftFile key={open} file={`${folder}/${open}`} />
    </div>
  )
  return (
    <Page title={skill} badge={<PendingBadge at={folder} />} back={{ to: `${href}/skills`, label: 'Skills' }} actions={actions}>
      <Loaded query={files}>
        {(all) =>
          all.length > 0 ? (
            workspace(all.map((file) => file.path.slice(folder.length + 1)))
          ) : (
            <Empty icon={Sparkles} title="The draft has no such skill" />
          )
        }
      </Loaded>
      {adding && (
        <NameDialog
          title="New file"
          label="Path"
          hint="Within the skill, such as assets/rates.csv."
          maxLength={1024}
          submit="Create file"
          onSubmit={add}
          onClose={() => setAdding(false)}
        />
      )}
    </Page>
  )
}
