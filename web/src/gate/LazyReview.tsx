import { lazy, Suspense, type ComponentProps } from 'react'
import { Loading } from '../ui'

const Review = lazy(() => import('./Review'))

/** Keeps the review out of the first screen's chunk. */
export function LazyReview(props: ComponentProps<typeof Review>) {
  return (
    <Suspense fallback={<Loading />}>
      <Review {...props} />
    </Suspense>
  )
}
