import type { Schemas } from '../api'

export type Channel = Schemas['Channel']

export const eventLabels: Record<Schemas['Notification']['event'], string> = {
  'decision.requested': 'A decision is needed',
  'release.requested': 'A release awaits approval',
  'session.failed': 'A session failed',
  'effect.unknown': 'A call’s effect is unknown',
  'cap.reached': 'A spend cap holds sessions',
  'rollout.rolled_back': 'A rollout was rolled back automatically',
}
