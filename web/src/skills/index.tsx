import { Plus, Sparkles } from 'lucide-react'
import { useState } from 'react'
import { Route, Routes, useNavigate } from 'react-router'
import { parseDocument, stringify } from 'yaml'
import { api, envRoute, refresh, useAll, useEnvironment } from '../api'
import { useDraftFile } from '../api/files'
import { PendingBadge } from '../shell/PendingBadge'
import { Button, Card, count, Empty, FormDialog, Page, slugify, Table, TextareaField, TextField, Titled } from '../ui'
import { Skill } from './Skill'

function Description({ slug }: { slug: string }) {
  const { data, error } = useDraftFile(`skills/${slug}/SKILL.md`)
  const frontmatter = /^\uFEFF?---\r?\n(.*?)\r?\n---/s.exec(data?.text ?? '')?.[1]
  const parsed: unknown = parseDocument(frontmatter ?? '').get('description')
  // The server also takes a description that is not valid YAML, such as "Use when: quoting".
  const description = typeof parsed === 'string' ? parsed : /^description: *(\S.*)/m.exec(frontmatter ?? '')?.[1]
  return error?.message ?? description ?? (data && 'It has no description.')
}

function NewSkill({ taken, onClose }: { taken: Map<string, unknown>; onClose: () => void }) {
  const { path, href } = useEnvironment()
  const navigate = useNavigate()
  const [name, setName] = useState('')
  const [description, setDescription] = useState('')
  const slug = slugify(name)
  const create = async () => {
    if (!slug) throw new Error('The name needs a letter from a to z, or a digit.')
    if (taken.has(slug)) throw new Error(`There is already a skill ${slug}.`)
    const content = `---\n${stringify({ name: slug, description: description.trim() }, { lineWidth: 0 })}---\n# ${name.trim()}\n\n`
    await api.POST(`${envRoute}/files`, {
      params: { path },
      body: { files: [{ path: `skills/${slug}/SKILL.md`, content, ifNoneMatch: '*' }] },
    })
    await refresh(`${envRoute}/files`)
    await navigate(`${href}/skills/${slug}`)
  }
  return (
    <FormDialog title="New skill" submit="Create skill" onSubmit={create} onClose={onClose}>
      <TextField label="Name" hint={slug && `It is kept in skills/${slug}.`} required maxLength={64} value={name} onChange={setName} />
      <TextareaField
        label="Description"
        hint="What it holds and when to use it. The model sees this first, and reads the rest when it needs to."
        required
        value={description}
        onChange={setDescription}
      />
    </FormDialog>
  )
}

function SkillList() {
  const { agent, path, href, can } = useEnvironment()
  const [creating, setCreating] = useState(false)
  const { data: files, error, refetch } = useAll(`${envRoute}/files`, { path, query: { folder: 'skills' } })
  const skills = Map.groupBy(files?.filter((file) => file.path.split('/').length > 2) ?? [], (file) => file.path.split('/')[1] ?? '')
  const create = can('agent:write') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New skill
    </Button>
  )
  const title = (slug: string) => (
    <>
      {slug} <PendingBadge at={`skills/${slug}`} />
    </>
  )
  return (
    <Page title="Skills" description="Instructions and files that the agent reads when it needs them." actions={create}>
      <Card flush>
        <Table
          label="Skills"
          rows={{ data: files && [...skills], error, refetch }}
          rowKey={([slug]) => slug}
          rowHref={([slug]) => `${href}/skills/${encodeURIComponent(slug)}`}
          columns={[
            {
              header: 'Skill',
              cell: ([slug]) => (
                <Titled title={title(slug)}>
                  <Description slug={slug} />
                </Titled>
              ),
            },
            { header: 'Holds', fit: true, align: 'end', cell: ([, held]) => <span className="muted">{count(held.length, 'file')}</span> },
          ]}
          empty={
            <Empty icon={Sparkles} title="No skills yet">
              A skill is a SKILL.md with any other files.{' '}
              {agent.kind === 'agent' ? 'A state can use the skills that it is granted.' : 'An assistant can use all of its skills.'}
            </Empty>
          }
        />
      </Card>
      {creating && <NewSkill taken={skills} onClose={() => setCreating(false)} />}
    </Page>
  )
}

export default function Skills() {
  return (
    <Routes>
      <Route index Component={SkillList} />
      <Route path=":skill/*" Component={Skill} />
    </Routes>
  )
}
