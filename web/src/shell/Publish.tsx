import { Check, CloudUpload } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'react-router'
import { api, body, useEnvironment, useGet } from '../api'
import { pace } from '../gate/candidates'
import { LazyReview } from '../gate/LazyReview'
import { requestFor, RolloutFields, type Terms } from '../rollouts/RolloutFields'
import { Badge, Button, Changes, count, FormDialog, hasUnsavedEdits, Loaded, Loading, Notice, Stack, TextField, toast } from '../ui'
import styles from './Frame.module.css'

export function PublishButton() {
  const { environment, href, can } = useEnvironment()
  const [open, setOpen] = useState(false)
  const pending = environment.pendingChanges
  const published = pending === 0 && environment.commit !== undefined
  return (
    <>
      {pending > 0 && (
        <Link to={`${href}/environment/versioning`} className={styles.pending}>
          {count(pending, 'pending change')}
        </Link>
      )}
      {published && (
        <Button disabled icon={Check} className={styles.published}>
          Published
        </Button>
      )}
      {pending === 0 && !published && <Badge>Never published</Badge>}
      {pending > 0 && can('agent:write') && (
        <Button variant="primary" icon={CloudUpload} onClick={() => setOpen(true)}>
          Publish
        </Button>
      )}
      {open && <PublishDialog onClose={() => setOpen(false)} />}
    </>
  )
}

export function PublishDialog({ onClose }: { onClose: () => void }) {
  const { environment, path } = useEnvironment()
  const [description, setDescription] = useState('')
  const [terms, setTerms] = useState<Terms>()
  const changes = useGet('/agents/{slug}/environments/{name}/changes', { path, query: { diff: true } })
  const review = useGet('/agents/{slug}/environments/{name}/publish', { path }, { poll: pace })

  const publish = async () => {
    const reviewed = { description, revision: changes.data?.revision, rollout: terms && requestFor(terms) }
    const version = await body(api.POST('/agents/{slug}/environments/{name}/publish', { params: { path }, body: reviewed }))
    onClose()
    const share = version.rolloutPercent ? ` for ${version.rolloutPercent}% of new sessions` : ''
    toast(`Version ${version.number} of ${environment.name} is live${share}`)
    for (const { message } of version.warnings ?? []) toast(message)
  }
  return (
    <FormDialog
      title={`Publish ${environment.name}`}
      description="New production sessions will run this version, and its triggers will be deployed. Open sessions keep theirs."
      size="large"
      submit="Publish"
      disabled={!changes.data?.items.length || !changes.isFetchedAfterMount || !review.isFetchedAfterMount || review.data?.blocked}
      onSubmit={publish}
      onClose={onClose}
    >
      <TextField
        label="Description"
        optional
        maxLength={2000}
        placeholder="What changed, and why"
        value={description}
        onChange={setDescription}
      />
      {hasUnsavedEdits() && (
        <Notice tone="warning">This page has unsaved edits. They are not in the draft, so they will not be published.</Notice>
      )}
      <Loaded query={review}>{(loaded) => (review.isFetchedAfterMount ? <LazyReview review={loaded} /> : <Loading />)}</Loaded>
      <Stack gap={2}>
        <h3 className="small">File changes</h3>
        <Loaded query={changes}>
          {({ items }) => (items.length > 0 ? <Changes changes={items} /> : <Notice>Nothing is pending any more.</Notice>)}
        </Loaded>
      </Stack>
      {environment.commit && <RolloutFields environment={environment.name} terms={terms} onChange={setTerms} />}
    </FormDialog>
  )
}
