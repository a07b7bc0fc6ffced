import { ShieldCheck } from 'lucide-react'
import { useNavigate, useParams } from 'react-router'
import { api, envRoute, hasStatus, useEnvironment, useGet } from '../api'
import { Button, Card, Changes, confirm, Empty, Loaded, Page, Time } from '../ui'
import { pace, titleOf } from './candidates'
import { LazyReview } from './LazyReview'

export default function CandidatePage() {
  const { path, href, can } = useEnvironment()
  const { candidate = '' } = useParams()
  const navigate = useNavigate()
  const params = { path: { ...path, candidate } }
  const query = useGet(`${envRoute}/checks/{candidate}`, { ...params, query: { diff: true } }, { poll: pace })
  const back = { to: `${href}/gate`, label: 'Release gate' }
  const withdraw = () =>
    confirm({
      title: 'Withdraw this candidate?',
      text: 'Its results, approvals and override are deleted. The draft and the versions stay as they are.',
      action: 'Withdraw',
      danger: true,
      done: 'Withdrew the candidate',
      run: async () => {
        await api.DELETE(`${envRoute}/checks/{candidate}`, { params })
        await navigate(back.to)
      },
    })
  if (hasStatus(query.error, 404) || hasStatus(query.error, 409)) {
    return (
      <Page title="Candidate" back={back}>
        <Empty icon={ShieldCheck} title="This candidate does not wait any more">
          It was released or withdrawn, it expired, or another release came first.
        </Empty>
      </Page>
    )
  }
  return (
    <Loaded query={query}>
      {(review) => (
        <Page
          title={titleOf(review)}
          back={back}
          description={
            <>
              A candidate for {review.environment} by {review.authors.join(', ')}, {review.createdAt && <Time at={review.createdAt} />}
            </>
          }
          actions={can('agent:write') && <Button onClick={() => void withdraw()}>Withdraw</Button>}
        >
          <LazyReview review={review} commit={review.commit} page />
          {review.changes.length > 0 && (
            <Card title="File changes">
              <Changes changes={review.changes} />
            </Card>
          )}
        </Page>
      )}
    </Loaded>
  )
}
