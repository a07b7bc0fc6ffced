import { GitPullRequestArrow } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useAction, useEnvironment, useGet, type Schemas } from '../api'
import { pace } from '../gate/candidates'
import { LazyReview } from '../gate/LazyReview'
import { requestFor, RolloutFields, type Terms } from '../rollouts/RolloutFields'
import { Breaks } from '../shell/Breaks'
import { Badge, Button, Changes, confirm, FormDialog, Loaded, Notice, Row, Stack, TextField, Time, toast } from '../ui'

const fates = { added: 'success', replaced: 'warning', kept: 'neutral' } as const

function Preview({ preview }: { preview: Schemas['Preview'] }) {
  const { path } = useEnvironment()
  const publish = useAction(() => api.POST(`${envRoute}/publish`, { params: { path }, body: {} }), { inline: true })
  const { parent, blockers, breaks, warnings, connections, missingStorage, missingMountConnections, changes } = preview
  const publishNow = (
    <Button busy={publish.isPending} onClick={() => publish.mutate()}>
      Publish now
    </Button>
  )
  const cautions = [
    ...warnings.map(({ message }) => message),
    ...missingStorage.map((folder) => `The workflows mount the Storage folder ${folder}, which ${parent} lacks. Storage is not promoted.`),
    ...missingMountConnections.map(
      ({ mount, connection }) => `The mount ${mount} needs the connection ${connection}, which ${parent} lacks.`,
    ),
  ]
  return (
    <>
      {blockers.length + cautions.length > 0 && (
        <Stack gap={2}>
          {blockers.map(({ code, message }) => (
            <Notice key={message} tone="danger" title="This blocks the promote" action={code === 'source.pending' && publishNow}>
              {message} {code === 'source.pending' && publish.error?.message}
            </Notice>
          ))}
          {cautions.map((caution) => (
            <Notice key={caution} tone="warning" title="Note">
              {caution}
            </Notice>
          ))}
        </Stack>
      )}
      {breaks.length > 0 && (
        <Notice tone="danger" title={`It would break workflows that work in ${parent} now`}>
          <Breaks diagnostics={breaks} />
        </Notice>
      )}
      <LazyReview review={preview.review} commit={preview.from} />
      {connections.length > 0 && (
        <Stack gap={2}>
          <h3 className="small">Connections after the promote</h3>
          <Row wrap>
            {connections.map(({ slug, change }) => (
              <Badge key={slug} tone={fates[change]}>
                {slug}: {change}
              </Badge>
            ))}
          </Row>
        </Stack>
      )}
      <Stack gap={2}>
        <h3 className="small">File changes</h3>
        {changes.length > 0 ? <Changes changes={changes} /> : <p className="muted small">The published files of the two are the same.</p>}
      </Stack>
    </>
  )
}

export function PromoteDialog({ onClose }: { onClose: () => void }) {
  const { environment, environments, path } = useEnvironment()
  const [description, setDescription] = useState('')
  const [terms, setTerms] = useState<Terms>()
  const preview = useGet(`${envRoute}/promote`, { path, query: { diff: true } }, { poll: (last) => pace(last?.review) })
  const parent = environment.parent ?? ''
  const promote = async () => {
    const previewed = { description, from: preview.data?.from, onto: preview.data?.onto, rollout: terms && requestFor(terms) }
    const { warnings } = await body(api.POST(`${envRoute}/promote`, { params: { path }, body: previewed }))
    for (const { message } of warnings ?? []) toast(message)
  }
  return (
    <FormDialog
      title={`Promote ${environment.name} to ${parent}`}
      description={`What is published here replaces the content of ${parent}, and is live there at once. Credentials, Storage and spend caps stay where they are.`}
      size="large"
      submit="Promote"
      done={`Promoted to ${parent}`}
      disabled={preview.data?.blockers.length !== 0 || preview.data.review.blocked || !preview.isFetchedAfterMount}
      onSubmit={promote}
      onClose={onClose}
    >
      <TextField label="Description" optional maxLength={2000} value={description} onChange={setDescription} />
      <Loaded query={preview}>{(loaded) => <Preview preview={loaded} />}</Loaded>
      {environments.some(({ name, commit }) => name === parent && commit) && (
        <RolloutFields environment={parent} terms={terms} onChange={setTerms} />
      )}
    </FormDialog>
  )
}

/** Offers Undo for as long as the parent's current version is a promote from here. */
export function UndoPromote({ parent }: { parent: string }) {
  const { environment, path } = useEnvironment()
  const latest = useGet(`${envRoute}/versions`, { path: { ...path, name: parent }, query: { limit: 1 } }).data?.items[0]
  if (latest?.kind !== 'promote' || latest.sourceId !== environment.id || latest.number === 1) return null
  const undo = () =>
    confirm({
      title: 'Undo the promote?',
      text: `${parent} gets its previous content back, as a new version. Nothing changes in ${environment.name}.`,
      action: 'Undo',
      done: `${parent} has its previous content again`,
      run: () => api.POST(`${envRoute}/promote/undo`, { params: { path }, body: {} }),
    })
  return (
    <Notice tone="accent" icon={GitPullRequestArrow} action={<Button onClick={() => void undo()}>Undo</Button>}>
      {parent} runs what was promoted from here <Time at={latest.createdAt} />.
    </Notice>
  )
}
