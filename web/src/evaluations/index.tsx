import { Page } from '../ui'

export default function Evaluations() {
  return <Page title="Evaluations" />
}
