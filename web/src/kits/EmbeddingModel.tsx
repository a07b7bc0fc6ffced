import { useState } from 'react'
import { api, body, useAction, useGet, type Schemas } from '../api'
import { Button, Checkbox, Columns, confirm, count, ErrorNotice, FormCard, formatUsd, Loaded, Notice, TextField } from '../ui'
import type { Kit } from './kit'

type Embedding = Schemas['Embedding']

function Status({ stored: { embedded, passages, error, rate, spend } }: { stored: Embedding }) {
  const cost = rate === undefined ? 'Its calls are not priced, since it has no rate.' : `The kit has spent ${formatUsd(spend.usd)} on it.`
  return (
    <Notice tone={error ? 'warning' : 'neutral'} title={`The model has embedded ${embedded} of ${count(passages, 'passage')}`}>
      {error ? `${error} The server keeps trying, and the other passages are found by their words.` : cost}
    </Notice>
  )
}

const fieldsOf = (stored?: Embedding) => ({
  baseUrl: stored?.baseUrl ?? '',
  model: stored?.model ?? '',
  rate: String(stored?.rate ?? ''),
  key: '',
  noKey: false,
})

function Form({ kit, stored }: { kit: Kit; stored?: Embedding }) {
  const params = { path: { kit: kit.slug } }
  const [fields, setFields] = useState(fieldsOf(stored))
  const change = {
    baseUrl: fields.baseUrl,
    model: fields.model,
    rate: fields.rate === '' ? (null as unknown as undefined) : Number(fields.rate),
    key: fields.noKey ? '' : fields.key || undefined,
  }
  const trial = useAction(() => body(api.POST('/kits/{kit}/embedding/test', { params, body: change })), { inline: true })
  const field = <Name extends keyof typeof fields>(name: Name) => ({
    onChange: (value: (typeof fields)[Name]) => {
      setFields({ ...fields, [name]: value })
      trial.reset()
    },
  })
  const save = async () => setFields(fieldsOf(await body(api.PUT('/kits/{kit}/embedding', { params, body: change }))))
  const remove = () =>
    confirm({
      title: 'Remove the embedding model?',
      text: 'Its key is deleted, and searches go by words alone.',
      action: 'Remove model',
      danger: true,
      run: async () => {
        await api.DELETE('/kits/{kit}/embedding', { params })
        setFields(fieldsOf())
        trial.reset()
      },
    })
  return (
    <FormCard
      title="Search by meaning"
      description="With an embedding model, a question also finds passages that use other words. Documents and queries are sent to it."
      actions={stored && <Button onClick={() => void remove()}>Remove model</Button>}
      dirty={JSON.stringify(fields) !== JSON.stringify(fieldsOf(stored))}
      onSubmit={save}
      footer={
        <Button disabled={!fields.baseUrl || !fields.model} busy={trial.isPending} onClick={() => trial.mutate()}>
          Test
        </Button>
      }
    >
      {stored && <Status stored={stored} />}
      <Columns>
        <TextField
          label="Base URL"
          type="url"
          required
          placeholder="https://api.openai.com/v1"
          value={fields.baseUrl}
          {...field('baseUrl')}
        />
        <TextField
          label="Model"
          required
          placeholder="text-embedding-3-small"
          hint={stored && 'With another model or base URL, every passage is embedded again.'}
          value={fields.model}
          {...field('model')}
        />
      </Columns>
      <Columns>
        <TextField
          label="Key"
          type="password"
          autoComplete="new-password"
          optional
          disabled={fields.noKey}
          hint={stored?.hasKey ? 'A key is stored. Leave this empty to keep it.' : 'It is encrypted, and never shown again.'}
          value={fields.key}
          {...field('key')}
        />
        <TextField label="USD for a million tokens" type="number" min={0} step="any" optional value={fields.rate} {...field('rate')} />
      </Columns>
      {stored?.hasKey && <Checkbox label="The endpoint needs no key" checked={fields.noKey} {...field('noKey')} />}
      <ErrorNotice error={trial.error} />
      {trial.data?.error && <Notice tone="danger">{trial.data.error}</Notice>}
      {trial.data?.dimensions && <Notice tone="success">The model works. Its vectors have {trial.data.dimensions} numbers.</Notice>}
    </FormCard>
  )
}

export function EmbeddingModel({ kit }: { kit: Kit }) {
  const query = useGet(
    '/kits/{kit}/embedding',
    { path: { kit: kit.slug } },
    { enabled: kit.hasEmbedding, poll: (stored) => (stored && stored.embedded < stored.passages ? 2000 : false) },
  )
  if (!kit.hasEmbedding) return <Form kit={kit} />
  return <Loaded query={query}>{(stored) => <Form kit={kit} stored={stored} />}</Loaded>
}
