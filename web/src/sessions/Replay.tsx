import { Repeat } from 'lucide-react'
import { useNavigate } from 'react-router'
import { useEnvironment } from '../api'
import { Button, confirm } from '../ui'
import { sessionAt, useFire } from './fire'

export function Replay({ id }: { id: string }) {
  const { url, href } = useEnvironment()
  const [navigate, fire] = [useNavigate(), useFire()]
  const replay = () =>
    confirm({
      title: 'Replay on the draft?',
      text: 'A new testing session gets the same messages, files and decisions. Its tools run for real.',
      action: 'Replay',
      run: async () => navigate(sessionAt(href, (await fire(`${sessionAt(url, id)}/replay`)).sessionId)),
    })
  return (
    <Button icon={Repeat} onClick={() => void replay()}>
      Replay
    </Button>
  )
}
