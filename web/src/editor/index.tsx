import { lazy, Suspense } from 'react'
import { Route, Routes } from 'react-router'
import { Loading } from '../ui'
import { WorkflowsPage } from './WorkflowsPage'

const EditorPage = lazy(() => import('./EditorPage'))

export default function Workflows() {
  return (
    <Suspense fallback={<Loading />}>
      <Routes>
        <Route index Component={WorkflowsPage} />
        <Route path=":workflow/*" Component={EditorPage} />
      </Routes>
    </Suspense>
  )
}
