import { Navigate, Route, Routes } from 'react-router'
import { useEnvironment } from '../api'
import { NotFound } from '../shell/Crash'
import { Connections } from './Connections'
import { Limits } from './Limits'
import { Retention } from './Retention'
import { Spending } from './Spending'
import { Versioning } from './Versioning'

export default function Environment() {
  const { href } = useEnvironment()
  return (
    <Routes>
      <Route index element={<Navigate to={`${href}/environment/connections`} replace />} />
      <Route path="connections" Component={Connections} />
      <Route path="versioning" Component={Versioning} />
      <Route path="spending" Component={Spending} />
      <Route path="limits" Component={Limits} />
      <Route path="retention" Component={Retention} />
      <Route path="*" Component={NotFound} />
    </Routes>
  )
}
