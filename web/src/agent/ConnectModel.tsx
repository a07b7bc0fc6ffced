import { Brain } from 'lucide-react'
import { useId, useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, envRoute, unchanged, useAll, useEnvironment, useGet } from '../api'
import { freeSlug } from '../editor/yaml/states'
import { planSecret } from '../environment/planSecret'
import { providers } from '../environment/providers'
import { Button, FormDialog, Notice, SelectField, TextField } from '../ui'

interface Tested {
  connection: string
  models: string[]
}

function KeyDialog({ onTested, onClose }: { onTested: (tested: Tested) => void; onClose: () => void }) {
  const { path } = useEnvironment()
  const held = useAll(`${envRoute}/credentials`, { path }).data
  const connections = useAll(`${envRoute}/connections`, { path }).data
  const [provider, setProvider] = useState({ slug: 'openai', baseUrl: providers[0]?.baseUrl ?? '' })
  const [key, setKey] = useState('')
  // After a failed test, the next try replaces what this one saved.
  const [saved, setSaved] = useState<{ slug: string; hash?: string; credential?: string }>()

  const test = async () => {
    const baseUrl = provider.baseUrl.trim()
    const origin = URL.parse(baseUrl)?.origin
    const connection = saved?.slug ?? freeSlug(connections?.map(({ slug }) => slug) ?? [], provider.slug)
    const plan = planSecret(held ?? [], saved?.credential, `${connection}-key`, origin)
    const credential = key.trim() ? plan.name : undefined
    const params = { path: { ...path, connection } }
    const file = { kind: 'llm', baseUrl, credential } as const
    const { hash } = await body(
      api.PUT(`${envRoute}/connections/{connection}`, { params: { ...params, header: unchanged(saved?.hash) }, body: file }),
    )
    setSaved({ slug: connection, hash, credential })
    if (credential) {
      const secret = { value: key.trim(), origin, onlyNew: !plan.replaces }
      await api.PUT(`${envRoute}/credentials/{credential}`, { params: { path: { ...path, credential } }, body: secret })
    }
    const { ok, message, models } = await body(api.POST(`${envRoute}/connections/{connection}/test`, { params }))
    if (!ok) throw new Error(message)
    onTested({ connection, models: models ?? [] })
  }
  return (
    <FormDialog
      title="Connect a model"
      description="Testing the key costs nothing."
      submit="Test the key"
      disabled={!held || !connections}
      onSubmit={test}
      onClose={onClose}
    >
      <SelectField
        label="Provider"
        value={provider.slug}
        onChange={(chosen) => setProvider(providers.find(({ slug }) => slug === chosen) ?? provider)}
      >
        {providers.map(({ slug, label }) => (
          <option key={slug} value={slug}>
            {label}
          </option>
        ))}
      </SelectField>
      <TextField
        mono
        required
        label="Base URL"
        hint="It often ends in /v1."
        value={provider.baseUrl}
        onChange={(baseUrl) => setProvider({ ...provider, baseUrl })}
      />
      <TextField
        label="API key"
        hint="It is stored encrypted, and never shown again."
        type="password"
        autoComplete="new-password"
        value={key}
        onChange={setKey}
      />
    </FormDialog>
  )
}

function ModelDialog({ tested: { connection, models }, publishes, onClose }: { tested: Tested; publishes: boolean; onClose: () => void }) {
  const { path, href } = useEnvironment()
  const [navigate, list] = [useNavigate(), useId()]
  const [model, setModel] = useState(models.length === 1 ? (models[0] ?? '') : '')
  const choose = async () => {
    await api.PATCH(`${envRoute}/profile`, { params: { path }, body: { model: { connection, model: model.trim() } } })
    if (!publishes) return
    await api.POST(`${envRoute}/publish`, { params: { path }, body: { description: 'Connect a model' } })
    await navigate(`${href}/chat`)
  }
  return (
    <FormDialog
      title="Choose a model"
      description={
        publishes
          ? 'The key works. This publishes the model, and opens Chat.'
          : 'The key works. Publish the draft afterwards to use the model in Chat.'
      }
      submit={publishes ? 'Publish and chat' : 'Save'}
      onSubmit={choose}
      onClose={onClose}
    >
      <TextField
        mono
        required
        label="Model"
        hint={`It must be able to call tools.${models.length > 0 ? ` Type to search the ${models.length} that the provider lists.` : ''}`}
        list={list}
        value={model}
        onChange={setModel}
      />
      <datalist id={list}>
        {models.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
    </FormDialog>
  )
}

/** Leads from an agent without a model to its first chat. It shows nothing once the draft has a model. */
export function ConnectModel() {
  const { path, environment, can } = useEnvironment()
  const profile = useGet(`${envRoute}/profile`, { path }).data
  // It publishes only if that releases nothing but its own changes.
  const [flow, setFlow] = useState<{ publishes: boolean; tested?: Tested }>()
  const close = () => setFlow(undefined)
  const connect = can('agent:write') && (
    <Button variant="primary" onClick={() => setFlow({ publishes: environment.pendingChanges === 0 })}>
      Connect a model
    </Button>
  )
  return (
    <>
      {profile && !profile.model && (
        <Notice tone="accent" icon={Brain} title="This agent has no model yet" action={connect}>
          It needs one to answer.
        </Notice>
      )}
      {flow?.tested ? (
        <ModelDialog tested={flow.tested} publishes={flow.publishes} onClose={close} />
      ) : (
        flow && <KeyDialog onTested={(tested) => setFlow({ ...flow, tested })} onClose={close} />
      )}
    </>
  )
}
