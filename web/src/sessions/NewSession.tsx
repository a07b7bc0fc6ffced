import { useState } from 'react'
import { useNavigate } from 'react-router'
import { envRoute, useEnvironment, useGet } from '../api'
import { ErrorNotice, FormDialog, Loading, Notice, SelectField, TextareaField } from '../ui'
import { sessionAt, useFire } from './fire'
import { Inputs, readInputs, type Given } from './Inputs'

export function NewSession({ workflows, initial, onClose }: { workflows: string[]; initial?: string; onClose: () => void }) {
  const { path, url, href } = useEnvironment()
  const [navigate, fire] = [useNavigate(), useFire()]
  const [workflow, setWorkflow] = useState(workflows.find((slug) => slug === initial) ?? workflows[0] ?? '')
  const [chosen, setChosen] = useState('manual')
  const [message, setMessage] = useState('')
  const [given, setGiven] = useState<Given>(new Map())
  const { data, error } = useGet(`${envRoute}/workflows/{workflow}`, { path: { ...path, workflow } })
  const triggers = data?.graph?.triggers ?? []
  const trigger = triggers.find(({ id }) => id === chosen) ?? triggers[0]
  const afresh = (set: (value: string) => void) => (value: string) => {
    set(value)
    setGiven(new Map())
  }
  const start = async () => {
    const { variables, files } = readInputs(trigger?.requires ?? [], given)
    const { sessionId } = await fire(`${url}/sessions`, { workflow, mode: 'testing', trigger: trigger?.id, message, variables }, files)
    await navigate(sessionAt(href, sessionId))
  }
  return (
    <FormDialog
      title="New testing session"
      description="It runs the draft, and its tools run for real."
      submit="Start"
      disabled={!trigger}
      onSubmit={start}
      onClose={onClose}
    >
      <SelectField label="Workflow" value={workflow} onChange={afresh(setWorkflow)}>
        {workflows.map((slug) => (
          <option key={slug}>{slug}</option>
        ))}
      </SelectField>
      {triggers.length > 1 && (
        <SelectField label="Trigger" value={trigger?.id} onChange={afresh(setChosen)}>
          {triggers.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </SelectField>
      )}
      <ErrorNotice error={error} />
      {!data && !error && <Loading />}
      {data && !trigger && <Notice tone="warning">Nothing starts this workflow. Give one of its states a trigger, such as manual.</Notice>}
      <Inputs key={`${workflow} ${trigger?.id ?? ''}`} inputs={trigger?.requires ?? []} given={given} onChange={setGiven} />
      <TextareaField label="Message" required value={message} onChange={setMessage} />
    </FormDialog>
  )
}
