import { Brain } from 'lucide-react'
import { useId, useState } from 'react'
import { useNavigate } from 'react-router'
import { api, body, envRoute, hasCode, unchanged, useAll, useEnvironment, useGet } from '../api'
import { freeSlug } from '../editor/yaml/states'
import { planSecret } from '../environment/planSecret'
import { providers } from '../environment/providers'
import { Button, FormDialog, Notice, SelectField, TextField, toast } from '../ui'

interface Tested {
  connection: string
  models: string[]
  /** The draft's revision, if the new connection is its only pending change. */
  revision?: number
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
    const { items, revision } = await body(api.GET(`${envRoute}/changes`, { params: { path } }))
    onTested({ connection, models: models ?? [], revision: items.length === 1 ? revision : undefined })
  }
  return (
    <FormDialog
      title="Connect a model"
      description="This adds a connection to the draft, and tests it. The test costs nothing."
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

/** It publishes only if that releases nothing but the connection and the model. */
function ModelDialog({ tested: { connection, models, revision }, onClose }: { tested: Tested; onClose: () => void }) {
  const { path, href } = useEnvironment()
  const [navigate, list] = [useNavigate(), useId()]
  const [model, setModel] = useState(models.length === 1 ? (models[0] ?? '') : '')
  const publishes = revision !== undefined
  const choose = async () => {
    await api.PATCH(`${envRoute}/profile`, { params: { path }, body: { model: { connection, model: model.trim() } } })
    if (!publishes) return
    try {
      // Saving the model was one more change.
      await api.POST(`${envRoute}/publish`, { params: { path }, body: { description: 'Connect a model', revision: revision + 1 } })
    } catch (error) {
      if (!hasCode(error, 'draft.moved')) throw error
      toast('The model is saved, but someone else has changed the draft too. Press Publish to review all of it.')
      return
    }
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
        hint={`It must be able to call tools.${models.length > 1 ? ` Type to search the ${models.length} that the provider lists.` : ''}`}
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
  const { path, can } = useEnvironment()
  const profile = useGet(`${envRoute}/profile`, { path }).data
  const [flow, setFlow] = useState<{ tested?: Tested }>()
  const close = () => setFlow(undefined)
  const connect = can('agent:write') && (
    <Button variant="primary" onClick={() => setFlow({})}>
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
        <ModelDialog tested={flow.tested} onClose={close} />
      ) : (
        flow && <KeyDialog onTested={(tested) => setFlow({ tested })} onClose={close} />
      )}
    </>
  )
}
