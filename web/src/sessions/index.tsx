import { Route, Routes, useParams } from 'react-router'
import { NotFound } from '../shell/Crash'
import { SessionList } from './SessionList'
import { SessionPage } from './SessionPage'

function Opened() {
  const { id = '' } = useParams()
  return <SessionPage key={id} id={id} />
}

export default function Sessions() {
  return (
    <Routes>
      <Route index element={<SessionList />} />
      <Route path=":id" element={<Opened />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  )
}
