import { useQuery } from '@tanstack/react-query'
import { useId } from 'react'
import { api, envRoute, hashOf, unchanged, useEnvironment, type Schemas } from '../api'
import { iconAddress } from '../shell/AgentAvatar'
import { Card, Loaded, Notice, Page, SaveButton, SaveTrouble, Textarea, useEdits } from '../ui'
import { CodeEditor } from '../ui/CodeEditor'
import styles from './Agent.module.css'
import { ConnectModel } from './ConnectModel'
import { IconCard } from './IconCard'
import { ModelCard } from './ModelCard'

const maxDescription = 500

function Profile({ profile, hash }: { profile: Schemas['Profile']; hash: string }) {
  const { environment, path, url, can } = useEnvironment()
  const form = useId()
  const readOnly = !can('agent:write')
  const saved = {
    prompt: profile.prompt,
    description: profile.description,
    // An address of the saved icon, or the data: URL of one that was just picked.
    icon: profile.icon ? iconAddress(url, profile.icon) : null,
    model: profile.model ?? { connection: '', model: '' },
    fallbackModels: profile.fallbackModels,
    recursionLimit: String(profile.recursionLimit),
  }
  const edits = useEdits(saved, hash, ({ icon, model, recursionLimit, ...texts }, over) => {
    const body = {
      ...texts,
      icon: icon && icon.slice(icon.indexOf(',') + 1),
      model: (model?.connection === '' ? null : model) as Schemas['Model'] | undefined,
      recursionLimit: recursionLimit ? Number(recursionLimit) : undefined,
    }
    return api.PATCH(`${envRoute}/profile`, { params: { path, header: unchanged(over) }, body })
  })
  const { value, set } = edits
  const modelsAreSaved = value.model === saved.model && value.fallbackModels === saved.fallbackModels
  const modelWarnings = new Set(profile.warnings.filter(({ code }) => code.startsWith('model.')).map(({ message }) => message))
  const length = Array.from(value.description).length
  return (
    <Page
      title="Agent"
      sticky
      description={
        readOnly
          ? `This shows the draft of ${environment.name}.`
          : `Save writes to the draft of ${environment.name}. Publish makes it live.`
      }
      actions={!readOnly && <SaveButton edits={edits} form={form} />}
    >
      <ConnectModel />
      <SaveTrouble edits={edits} />
      {profile.warnings.map(
        ({ code, message }) =>
          !code.startsWith('model.') && (
            <Notice key={code} tone="warning">
              {message}
            </Notice>
          ),
      )}
      <form
        id={form}
        className={styles.cards}
        onSubmit={(event) => {
          event.preventDefault()
          edits.save()
        }}
      >
        <Card title="System prompt" description="Stored as AGENTS.md. Every session reads it." flush className={styles.prompt}>
          <CodeEditor
            label="System prompt"
            language="markdown"
            readOnly={readOnly}
            value={value.prompt}
            onChange={(prompt) => set({ prompt })}
          />
        </Card>
        <IconCard icon={value.icon} onChange={readOnly ? undefined : (icon) => set({ icon })} />
        <Card title="Description" description="Shown under the name when a chat starts.">
          <div>
            <Textarea
              aria-label="Description"
              readOnly={readOnly}
              aria-invalid={length > maxDescription || undefined}
              value={value.description}
              onChange={(description) => set({ description })}
            />
            <p className={styles.counter}>
              {length} / {maxDescription}
            </p>
          </div>
        </Card>
        <ModelCard value={value} warnings={modelsAreSaved ? [...modelWarnings] : undefined} onChange={set} readOnly={readOnly} />
      </form>
    </Page>
  )
}

export default function Agent() {
  const { path } = useEnvironment()
  const query = useQuery({
    queryKey: [`${envRoute}/profile`, path, 'with its hash'],
    queryFn: async () => {
      const { data, response } = await api.GET(`${envRoute}/profile`, { params: { path } })
      return { profile: data as Schemas['Profile'], hash: hashOf(response) }
    },
  })
  return <Loaded query={query}>{(loaded) => <Profile {...loaded} />}</Loaded>
}
