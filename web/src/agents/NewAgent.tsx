import { Bot, MessageCircle } from 'lucide-react'
import { useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, useAll, type Schemas } from '../api'
import { Choices, FormDialog, TextField, whyTaken } from '../ui'
import { ProjectField } from './ProjectField'

const kinds = [
  { value: 'agent', icon: Bot, label: 'Agent', about: 'Follows workflows whose states, tools and approvals are enforced.' },
  { value: 'assistant', icon: MessageCircle, label: 'Assistant', about: 'A chat with a prompt, skills and tools. It has no workflows.' },
] as const

const templates = [
  { value: 'helpdesk', label: 'Help desk', about: 'Answers customers in Chat, and asks a person about exceptions.' },
  { value: 'starter', label: 'Starter', about: 'Drafts an announcement, and waits for approval. It has no chat.' },
  { value: 'invoices', label: 'Invoices', about: 'Matches invoices to orders, with a skill and a hook.' },
  { value: 'alerts', label: 'Alerts', about: 'Turns incident reports into text messages, with scripts.' },
  { value: 'blank', label: 'Blank', about: 'Only a system prompt.' },
] as const

export function NewAgent({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate()
  const [name, setName] = useState('')
  const [kind, setKind] = useState<Schemas['Agent']['kind']>('agent')
  const [template, setTemplate] = useState<(typeof templates)[number]['value']>('helpdesk')
  const [project, setProject] = useState<string>()

  const taken = whyTaken(name, useAll('/agents', {}).data)

  const create = async () => {
    const agent = await body(api.POST('/agents', { body: { name, kind, project, template: kind === 'agent' ? template : undefined } }))
    await navigate(`/agents/${agent.slug}`)
  }
  return (
    <FormDialog
      title="New agent"
      description="It starts with an environment named main. You become its Administrator."
      size="medium"
      submit={`Create ${kind}`}
      disabled={Boolean(taken)}
      onSubmit={create}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} placeholder="Billing Agent" error={taken} value={name} onChange={setName} />
      <Choices label="Kind" options={kinds} value={kind} onChange={setKind} />
      {kind === 'agent' && <Choices label="Template" options={templates} value={template} onChange={setTemplate} />}
      <ProjectField value={project} onChange={setProject} />
    </FormDialog>
  )
}
