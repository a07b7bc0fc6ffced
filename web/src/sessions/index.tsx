import { Page } from '../ui'

export default function Sessions() {
  return <Page title="Sessions" />
}
