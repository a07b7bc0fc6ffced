import { CloudUpload, GitPullRequestArrow } from 'lucide-react'
import { useState } from 'react'
import { api, envRoute, useEnvironment, useGet } from '../api'
import { RolloutNotice } from '../rollouts/RolloutNotice'
import { PublishDialog } from '../shell/Publish'
import { Button, Card, Changes, confirm, count, Loaded, Notice } from '../ui'
import { PromoteDialog, UndoPromote } from './Promote'
import { Section } from './Section'
import { Versions } from './Versions'

export function Versioning() {
  const { environment, path, can } = useEnvironment()
  const [dialog, setDialog] = useState<'publish' | 'promote'>()
  const changes = useGet(`${envRoute}/changes`, { path, query: { diff: true } }, { poll: 30_000 })
  const pending = changes.data?.items.length ?? 0
  const close = () => setDialog(undefined)
  const discard = () =>
    confirm({
      title: `Discard ${count(pending, 'pending change')}?`,
      text: 'The draft returns to the current version. This cannot be undone. Storage and session files are left alone.',
      action: 'Discard',
      danger: true,
      done: 'Discarded the pending changes',
      run: () => api.POST(`${envRoute}/discard`, { params: { path }, body: { revision: changes.data?.revision } }),
    })
  const actions = can('agent:write') && (
    <>
      {pending > 0 && <Button onClick={() => void discard()}>Discard</Button>}
      {environment.parent && (
        <Button icon={GitPullRequestArrow} variant={pending > 0 ? 'secondary' : 'primary'} onClick={() => setDialog('promote')}>
          Promote to {environment.parent}
        </Button>
      )}
      {pending > 0 && (
        <Button variant="primary" icon={CloudUpload} onClick={() => setDialog('publish')}>
          Publish
        </Button>
      )}
    </>
  )
  return (
    <Section actions={actions}>
      {environment.parent && can('agent:write') && <UndoPromote parent={environment.parent} />}
      <RolloutNotice />
      <Loaded query={changes}>
        {({ items }) =>
          items.length > 0 ? (
            <Card
              title="Pending changes"
              description="These changes are in the draft and are not live yet. Only testing sessions use them."
            >
              <Changes changes={items} />
            </Card>
          ) : (
            environment.commit && <Notice tone="success">Nothing is pending: the draft is what production runs.</Notice>
          )
        }
      </Loaded>
      <Versions />
      {dialog === 'publish' && <PublishDialog onClose={close} />}
      {dialog === 'promote' && <PromoteDialog onClose={close} />}
    </Section>
  )
}
